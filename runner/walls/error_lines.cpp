#include "runner/walls/error_lines.hpp"

#include <array>
#include <cerrno>
#include <set>

namespace pastor {
namespace {

/// Without first letters, which some programs write small.
constexpr auto kErrorWords = std::to_array<std::pair<std::string_view, int>>({
    {"ermission denied", EACCES},
    {"EACCES", EACCES},
    {"AccessDenied", EACCES},
    {"ead-only file system", EROFS},
    {"EROFS", EROFS},
    {"esource busy", EBUSY},
});
constexpr auto kQuotePairs = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"'", "'"}, {"\"", "\""}, {"‘", "’"}, {"`", "`"}});

Strings quoted_in(std::string_view text) {
    Strings found;
    // Or each of many opening quotes would be followed to the end of the text.
    std::set<std::string_view> never_closed;
    for (std::size_t at = 0; at < text.size(); ++at) {
        // Not the apostrophe of "couldn't".
        const bool may_open = at == 0 || contains(std::string_view(" ([:="), text[at - 1]);
        for (const auto& [open, close] : kQuotePairs) {
            if (!may_open || !text.substr(at).starts_with(open) || never_closed.contains(open)) {
                continue;
            }
            const auto start = at + open.size();
            if (const auto end = text.find(close, start); end != std::string_view::npos) {
                found.emplace_back(text.substr(start, end - start));
                at = end;
                break;
            }
            never_closed.insert(open);
        }
    }
    return found;
}

std::string_view without_punctuation(std::string_view text) {
    return text.substr(0, text.find_last_not_of(" \t\r\n:,.(") + 1);
}

/// In "PROGRAM: WORDS PATH", the last field. The program may be a path too.
std::string_view last_field(std::string_view text) {
    text = without_punctuation(text);
    const auto colon = text.rfind(": ");
    return colon == std::string_view::npos ? text : text.substr(colon + 2);
}

/// From the first word that begins with a slash to the end, since a path may have spaces.
std::optional<std::string> absolute_path_in(std::string_view text) {
    const auto at = text.starts_with('/') ? 0 : text.find(" /");
    if (at == std::string_view::npos) {
        return std::nullopt;
    }
    return std::string(without_punctuation(trim(text.substr(at))));
}

Strings paths_around(std::string_view left, std::string_view right, std::string_view before) {
    for (const std::string_view part : {right, last_field(left)}) {
        if (Strings quoted = quoted_in(part); !quoted.empty()) {
            return quoted;
        }
        if (const auto path = absolute_path_in(part)) {
            return {*path};
        }
    }
    if (const std::string_view field = last_field(left); !field.empty()) {
        return {std::string(field.substr(field.rfind(' ') + 1))};
    }
    // "failed to create `PATH`", and then its cause.
    Strings above = quoted_in(before);
    std::erase_if(above, [](const std::string& path) { return !path.starts_with('/'); });
    return above.empty() ? above : Strings{above.back()};
}

}  // namespace

bool may_hold_file_error(std::string_view text) {
    return std::any_of(kErrorWords.begin(), kErrorWords.end(), [&](const auto& words) {
        return text.find(words.first) != std::string_view::npos;
    });
}

std::optional<FileError> file_error_in(std::string_view line, std::string_view before) {
    for (const auto& [words, number] : kErrorWords) {
        const auto at = line.find(words);
        if (at == std::string_view::npos) {
            continue;
        }
        const std::string_view right = line.substr(at + words.size());
        if (right.starts_with(" (") && !right.starts_with(" (os error")) {
            return std::nullopt;  // From ssh, which then lists the ways to log in.
        }
        std::string_view left = line.substr(0, at);
        left = left.substr(0, left.find_last_of(" (") + 1);
        if (left.ends_with("evice or ")) {
            left.remove_suffix(std::min(left.size(), std::string_view("Device or ").size()));
        }
        return FileError{number, paths_around(left, right, before)};
    }
    return std::nullopt;
}

std::string without_colours(std::string_view text) {
    std::string plain;
    for (std::size_t escape = 0; (escape = text.find("\x1b[")) != std::string_view::npos;) {
        plain += text.substr(0, escape);
        const auto last = text.find_first_not_of("0123456789;?", escape + 2);
        text.remove_prefix(last == std::string_view::npos ? text.size() : last + 1);
    }
    return plain += text;
}

}  // namespace pastor
