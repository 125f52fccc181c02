#include "core/base/text.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <cctype>
#include <numeric>

#include "core/base/error.hpp"

namespace pastor {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";
/// Held to in text that is not UTF-8 too, or a limit on characters would be none on bytes.
constexpr std::size_t kMostCharacterBytes = 4;

/// Calls `visit(code point, its bytes)` along `text`. A byte that is not UTF-8 comes as -1.
template <typename Visit>
void each_character(std::string_view text, Visit visit) {
    while (!text.empty()) {
        utf8proc_int32_t code = -1;
        const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                             static_cast<utf8proc_ssize_t>(text.size()), &code);
        const std::size_t size = length > 0 ? static_cast<std::size_t>(length) : 1;
        visit(length > 0 ? code : -1, text.substr(0, size));
        text.remove_prefix(size);
    }
}

bool steers_terminal(int code) {
    const bool overrides_direction =
        (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || overrides_direction;
}

std::string escape_controls(std::string_view text, bool keep_layout) {
    std::string out;
    out.reserve(text.size());
    each_character(text, [&](int code, std::string_view bytes) {
        if (code == '\n' || code == '\t') {
            out += keep_layout ? bytes : (code == '\n' ? "\\n" : "\\t");
        } else if (!steers_terminal(code)) {
            out += bytes;
        } else if (bytes.size() == 1) {
            out += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
        } else {
            out += fmt::format("\\u{:04x}", code);
        }
    });
    return out;
}

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U; }

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 1; at < row.size(); ++at) {
            const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
            diagonal = row[at];
            row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string printable(std::string_view text) { return escape_controls(text, true); }

std::string printable_line(std::string_view text) { return escape_controls(text, false); }

bool is_utf8(std::string_view text) {
    bool valid = true;
    each_character(text, [&](int code, std::string_view) { valid = valid && code >= 0; });
    return valid;
}

std::size_t display_width(std::string_view text) {
    std::size_t width = 0;
    each_character(text, [&](int code, std::string_view) {
        width += code < 0 ? 1 : static_cast<std::size_t>(utf8proc_charwidth(code));
    });
    return width;
}

std::string_view first_columns(std::string_view text, std::size_t columns) {
    std::size_t end = 0;
    for (std::size_t used = 0; end < text.size();) {
        const std::string_view character = first_chars(text.substr(end), 1);
        if (used += display_width(character); used > columns) {
            break;
        }
        end += character.size();
    }
    return text.substr(0, end);
}

Strings wrap(std::string_view text, std::size_t columns) {
    Strings lines;
    do {
        std::size_t end = first_columns(text, std::max<std::size_t>(columns, 2)).size();
        const auto space = text.substr(0, end + 1).rfind(' ');
        const bool at_space = end < text.size() && space != std::string_view::npos && space > 0;
        end = at_space ? space : end;
        lines.emplace_back(text.substr(0, end));
        text.remove_prefix(end + (at_space ? 1 : 0));
    } while (!text.empty());
    return lines;
}

std::string_view first_chars(std::string_view text, std::size_t count) {
    std::size_t at = 0;
    for (; at < text.size() && count > 0; --count) {
        const std::size_t most = std::min(at + kMostCharacterBytes, text.size());
        do {
            ++at;
        } while (at < most && !starts_character(text[at]));
    }
    return text.substr(0, at);
}

std::string_view last_chars(std::string_view text, std::size_t count) {
    std::size_t at = text.size();
    for (; at > 0 && count > 0; --count) {
        const std::size_t least = at - std::min(at, kMostCharacterBytes);
        do {
            --at;
        } while (at > least && !starts_character(text[at]));
    }
    return text.substr(at);
}

std::string clip(std::string_view text, std::size_t count) {
    if (first_chars(text, count).size() == text.size()) {
        return std::string(text);
    }
    return std::string(first_chars(text, count - 1)) + "…";
}

std::string_view last_lines(std::string_view text, std::size_t count) {
    if (count == 0) {
        return {};
    }
    for (std::size_t at = text.size() - (text.ends_with('\n') ? 1 : 0); at > 0; --at) {
        if (text[at - 1] == '\n' && --count == 0) {
            return text.substr(at);
        }
    }
    return text;
}

std::string_view first_line(std::string_view text) {
    text = trim(text);
    return trim(text.substr(0, text.find('\n')));
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view kBlank = " \t\r\n";
    const auto first = text.find_first_not_of(kBlank);
    if (first == std::string_view::npos) {
        return {};
    }
    return text.substr(first, text.find_last_not_of(kBlank) - first + 1);
}

std::string lower(std::string_view text) {
    std::string out(text);
    for (char& c : out) {
        c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
    return out;
}

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view kMark = "\xef\xbb\xbf";
    return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

std::string replace_all(std::string_view text, std::string_view old, std::string_view with) {
    std::string out;
    for (auto at = text.find(old); at != std::string_view::npos; at = text.find(old)) {
        out.append(text.substr(0, at)).append(with);
        text.remove_prefix(at + old.size());
    }
    return out.append(text);
}

Strings split(std::string_view text, char separator) {
    Strings parts;
    while (!text.empty()) {
        const auto end = std::min(text.find(separator), text.size());
        if (end > 0) {
            parts.emplace_back(text.substr(0, end));
        }
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return parts;
}

std::string join(const Strings& parts, std::string_view separator) {
    std::string out;
    for (const auto& part : parts) {
        out += &part == parts.data() ? "" : separator;
        out += part;
    }
    return out;
}

std::string some_of(const Strings& names, std::size_t most) {
    if (names.size() <= most) {
        return join(names, ", ");
    }
    const Strings first(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(most));
    return fmt::format("{} and {} more", join(first, ", "), names.size() - most);
}

Strings joined_without_repeats(Strings first, const Strings& second) {
    for (const auto& text : second) {
        if (!contains(first, text)) {
            first.push_back(text);
        }
    }
    return first;
}

std::string shell_quote(std::string_view word) {
    const auto plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || contains(std::string_view("_-./=:@,+"), c);
    };
    if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) {
        return std::string(word);
    }
    return "'" + replace_all(word, "'", "'\\''") + "'";
}

std::string to_hex(std::string_view bytes) {
    std::string digits;
    for (const unsigned char byte : bytes) {
        digits += {kHexDigits[byte / 16], kHexDigits[byte % 16]};
    }
    return digits;
}

std::string from_hex(std::string_view digits) {
    if (digits.size() % 2 != 0 || digits.find_first_not_of(kHexDigits) != std::string_view::npos) {
        throw Error("protocol_error", "the bytes are not hexadecimal");
    }
    std::string bytes;
    for (std::size_t at = 0; at < digits.size(); at += 2) {
        bytes +=
            static_cast<char>(kHexDigits.find(digits[at]) * 16 + kHexDigits.find(digits[at + 1]));
    }
    return bytes;
}

std::string to_base64(std::string_view bytes) {
    constexpr std::string_view kDigits =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (std::size_t at = 0; at < bytes.size(); at += 3) {
        const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
        std::uint32_t group = 0;
        for (std::size_t offset = 0; offset < 3; ++offset) {
            group = group << 8U |
                    (offset < count ? static_cast<unsigned char>(bytes[at + offset]) : 0U);
        }
        for (std::size_t digit = 0; digit < 4; ++digit) {
            text += digit <= count ? kDigits[group >> (18 - 6 * digit) & 63U] : '=';
        }
    }
    return text;
}

std::string short_hash(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
    for (const char byte : text) {
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
    return fmt::format("{:016x}", hash);
}

std::string shell_line(const Strings& words) {
    Strings quoted(words.size());
    std::transform(words.begin(), words.end(), quoted.begin(), shell_quote);
    return join(quoted, " ");
}

std::optional<std::string> nearest(std::string_view typed, const Strings& known) {
    const std::string wanted = lower(typed.substr(0, 128));
    std::optional<std::string> best;
    std::size_t limit = std::max<std::size_t>(2, wanted.size() / 3) + 1;
    for (const auto& name : known) {
        if (const auto distance = edit_distance(wanted, lower(name)); distance < limit) {
            best = name;
            limit = distance;
        }
    }
    return best;
}

std::string suggest(std::string_view typed, const Strings& known) {
    if (const auto name = nearest(typed, known)) {
        return fmt::format("did you mean \"{}\"?", *name);
    }
    return known.empty() ? "none is defined" : "use one of: " + clip(join(known, ", "), 400);
}

}  // namespace pastor
