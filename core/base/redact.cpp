#include "core/base/redact.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>

namespace pastor {
namespace {

constexpr std::size_t kShortestSecret = 4;
constexpr std::size_t kShortestToken = 20;
constexpr std::string_view kKeyBegins = "-----BEGIN";
constexpr std::array kTokenPrefixes{"sk-",  "ghp_",        "gho_",   "ghs_",  "ghu_",
                                    "ghr_", "github_pat_", "glpat-", "xoxb-", "xoxp-",
                                    "AKIA", "AIza",        "npm_",   "pcp_",  "eyJ"};

bool in_token(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; }

/// How much of the start of `text` is one word, or one whole PEM block.
std::size_t word_length(std::string_view text) {
    if (text.starts_with(kKeyBegins)) {
        return std::min(text.find('\n', text.find("-----END")), text.size());
    }
    return std::find_if_not(text.begin(), text.end(), in_token) - text.begin();
}

}  // namespace

bool has_token_shape(std::string_view text) {
    return text.starts_with(kKeyBegins) ||
           std::any_of(kTokenPrefixes.begin(), kTokenPrefixes.end(),
                       [&](const char* prefix) { return text.starts_with(prefix); });
}

std::string redact(std::string text, const StringMap& secrets) {
    for (const auto& [name, value] : secrets) {
        // Line by line, since logs are redacted a line at a time.
        for (const auto& line : split(value, '\n')) {
            if (line.size() >= kShortestSecret) {
                text = replace_all(text, line, fmt::format("[redacted:{}]", name));
            }
        }
    }
    std::string out;
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view word = rest.substr(0, std::max<std::size_t>(word_length(rest), 1));
        out += word.size() >= kShortestToken && has_token_shape(word) ? "[redacted]" : word;
        rest.remove_prefix(word.size());
    }
    return out;
}

}  // namespace pastor
