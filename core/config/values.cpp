#include "core/config/values.hpp"

#include <array>
#include <cctype>

#include "core/base/redact.hpp"

namespace pastor {
namespace {

bool made_of(std::string_view text, std::string_view punctuation) {
    return !text.empty() && std::all_of(text.begin(), text.end(), [&](unsigned char c) {
        return std::isalnum(c) != 0 || contains(punctuation, c);
    });
}

}  // namespace

bool is_name(std::string_view text, bool allow_capitals) {
    return text.size() <= 64 && made_of(text, "_.-") && made_of(text.substr(0, 1), "") &&
           (allow_capitals || lower(text) == text);
}

bool is_variable_name(std::string_view text) {
    return made_of(text, "_") && std::isdigit(static_cast<unsigned char>(text[0])) == 0;
}

bool looks_secret(std::string_view name, std::string_view value) {
    constexpr std::array kLastWords{"token", "secret", "password", "passwd", "key", "apikey"};
    if (has_token_shape(value)) {
        return true;
    }
    const bool is_path = value.starts_with('/') || value.starts_with("~/");
    return !value.empty() && !is_path &&
           contains(kLastWords, lower(name.substr(name.rfind('_') + 1)));
}

bool may_hold_secret(std::string_view name, std::string_view value) {
    constexpr std::array kWords{"key", "keys", "pass", "pat", "creds", "cookie", "dsn"};
    constexpr std::array kEndings{
        "token",       "secret", "secrets",   "password",  "passwd",     "passphrase", "credential",
        "credentials", "apikey", "accesskey", "secretkey", "privatekey", "authkey"};
    // Without the first, git refuses to run; without the second, nothing reaches the network.
    if (name.starts_with("GIT_CONFIG_KEY_") || lower(name).ends_with("_proxy")) {
        return false;
    }
    const Strings words = split(lower(name), '_');
    return name == "MYSQL_PWD" || name == "SSH_AUTH_SOCK" || lower(name).ends_with("_auth") ||
           has_token_shape(value) || has_url_password(value) ||
           std::any_of(words.begin(), words.end(), [&](const std::string& word) {
               return contains(kWords, word) ||
                      std::any_of(kEndings.begin(), kEndings.end(),
                                  [&](const char* ending) { return word.ends_with(ending); });
           });
}

bool could_be_a_key(std::string_view name, std::string_view value) {
    constexpr std::size_t kShortestKey = 8;
    const bool is_path = value.starts_with('/') || value.starts_with("~/");
    return may_hold_secret(name, value) || (!is_path && value.size() >= kShortestKey);
}

bool is_web_address(std::string_view text) {
    return (text.starts_with("https://") || text.starts_with("http://")) && !contains(text, '@');
}

std::string web_root_of(std::string_view api_url) {
    const std::string root(
        api_url.substr(0, std::min(api_url.rfind("/api/v"), api_url.find_last_not_of('/') + 1)));
    return root.size() + 1 >= api_url.size() ? replace_all(root, "://api.", "://") : root;
}

bool is_ssh_target(std::string_view text) {
    const std::string_view host = text.substr(text.rfind('@') + 1);
    const bool has_port =
        !text.starts_with("ssh://") && std::count(host.begin(), host.end(), ':') == 1;
    return !text.empty() && !text.starts_with('-') && !contains(text, ' ') && !has_port &&
           printable_line(text) == text;
}

}  // namespace pastor
