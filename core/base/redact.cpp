#include "core/base/redact.hpp"

#include <array>

#include "core/base/json.hpp"

namespace pastor {
namespace {

constexpr std::string_view kRedacted = "[redacted]";
constexpr std::size_t kShortestSecret = 4;
constexpr std::size_t kShortestToken = 20;
constexpr std::string_view kKeyBegins = "-----BEGIN";
/// More than a 16,384-bit key has, so that a lone first line does not hide output for good.
constexpr int kMostKeyLines = 250;

struct Shape {
    std::string_view prefix;
    /// What follows it besides letters and digits.
    std::string_view punctuation;
};
constexpr std::array kShapes = std::to_array<Shape>({
    {"sk-", "_-"},    {"sk_live_", ""},  {"rk_live_", ""}, {"ghp_", ""},         {"gho_", ""},
    {"ghs_", ""},     {"ghu_", ""},      {"ghr_", ""},     {"github_pat_", "_"}, {"glpat-", "_-"},
    {"xoxb-", "-"},   {"xoxp-", "-"},    {"AKIA", ""},     {"ASIA", ""},         {"AIza", "_-"},
    {"npm_", ""},     {"pypi-Ag", "_-"}, {"hf_", ""},      {"pcp_", "_"},        {"eyJ", "_-."},
    {"ya29.", "_-."},
});

bool is_alphanumeric(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

/// The length of the letters, digits and `punctuation` that begin `text`.
std::size_t run_length(std::string_view text, std::string_view punctuation) {
    const auto fits = [&](char c) { return is_alphanumeric(c) || contains(punctuation, c); };
    return std::find_if_not(text.begin(), text.end(), fits) - text.begin();
}

/// Zero if `text` begins like no token.
std::size_t token_length(std::string_view text) {
    for (const auto& [prefix, punctuation] : kShapes) {
        if (text[0] == prefix[0] && text.starts_with(prefix)) {
            return prefix.size() + run_length(text.substr(prefix.size()), punctuation);
        }
    }
    return 0;
}

/// Where the password lies in text that begins `://user:password`; empty if there is none.
std::string_view password_in(std::string_view text) {
    constexpr std::string_view kUserInfo = "_-.~%+=,";
    if (!text.starts_with("://")) {
        return {};
    }
    text.remove_prefix(3 + run_length(text.substr(3), kUserInfo));
    return text.starts_with(':') ? text.substr(1, run_length(text.substr(1), kUserInfo))
                                 : std::string_view();
}

/// The span of a secret that `text` begins with, as an offset and a length.
std::pair<std::size_t, std::size_t> secret_at(std::string_view text, bool starts_word,
                                              bool in_key) {
    if (const std::string_view password = password_in(text); !password.empty()) {
        const std::size_t offset = password.data() - text.data();
        return {offset, text.substr(offset + password.size(), 1) == "@" ? password.size() : 0};
    }
    if (!starts_word) {
        return {0, 0};
    }
    if (const std::size_t length = in_key ? run_length(text, "+/=") : 0;
        length >= kShortestToken || text.substr(0, length).ends_with('=')) {
        return {0, length};
    }
    const std::size_t length = token_length(text);
    return {0, length >= kShortestToken ? length : 0};
}

void follow_key(std::string_view text, int& key_lines) {
    if (text[0] == '\n' && key_lines > 0) {
        --key_lines;
    } else if (text.starts_with("-----END")) {
        key_lines = 0;
    } else if (text.starts_with(kKeyBegins) &&
               text.substr(0, 60).find("PRIVATE KEY") != std::string_view::npos) {
        key_lines = kMostKeyLines;
    }
}

}  // namespace

bool has_token_shape(std::string_view text) {
    return text.starts_with(kKeyBegins) || (!text.empty() && token_length(text) >= 8);
}

bool has_url_password(std::string_view text) {
    const auto scheme_end = text.find("://");
    return scheme_end != std::string_view::npos &&
           secret_at(text.substr(scheme_end), false, false).second > 0;
}

Redactor::Redactor(const StringMap& secrets) {
    for (const auto& [name, value] : secrets) {
        // Line by line, since output is redacted a line at a time.
        for (const auto& line : split(value, '\n')) {
            if (trim(line).size() >= kShortestSecret) {
                known_.emplace_back(trim(line), fmt::format("[redacted:{}]", name));
            }
        }
    }
    std::stable_sort(known_.begin(), known_.end(),
                     [](const auto& a, const auto& b) { return a.first.size() > b.first.size(); });
}

std::string Redactor::operator()(std::string_view text) const {
    int key_lines = 0;
    return (*this)(text, key_lines);
}

std::string Redactor::operator()(std::string_view text, int& key_lines) const {
    std::string replaced;
    for (const auto& [value, label] : known_) {
        if (text.find(value) != std::string_view::npos) {
            text = replaced = replace_all(text, value, label);
        }
    }
    std::string out;
    std::size_t copied = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const bool starts_word = at == 0 || !is_alphanumeric(text[at - 1]);
        if (!starts_word && is_alphanumeric(text[at])) {
            continue;
        }
        follow_key(text.substr(at), key_lines);
        if (const auto [offset, length] = secret_at(text.substr(at), starts_word, key_lines > 0);
            length > 0) {
            out.append(text.substr(copied, at + offset - copied)).append(kRedacted);
            copied = at + offset + length;
            at = copied - 1;
        }
    }
    return out.append(text.substr(copied));
}

void Redactor::apply_to(Json& json) const {
    if (json.is_string()) {
        json = (*this)(json.get_ref<const std::string&>());
    } else if (json.is_structured()) {
        for (Json& part : json) {
            apply_to(part);
        }
    }
}

std::size_t Redactor::unsettled(std::string_view text) const {
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::string_view rest = text.substr(at);
        const auto may_become = [&](const Shape& shape) { return shape.prefix.starts_with(rest); };
        const bool token = (at == 0 || !is_alphanumeric(text[at - 1])) &&
                           (token_length(rest) == rest.size() ||
                            std::any_of(kShapes.begin(), kShapes.end(), may_become));
        const bool address =
            std::string_view("://").starts_with(rest.substr(0, 3)) &&
            run_length(rest.substr(std::min<std::size_t>(3, rest.size())), "_-.~%+=,:") + 3 >=
                rest.size();
        if (token || address || std::any_of(known_.begin(), known_.end(), [&](const auto& secret) {
                return secret.first.starts_with(rest);
            })) {
            return rest.size();
        }
    }
    return 0;
}

}  // namespace pastor
