#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pastor {

using Strings = std::vector<std::string>;
using StringMap = std::map<std::string, std::string>;

template <typename Range, typename Value>
bool contains(const Range& range, const Value& value) {
    return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <typename Map>
Strings keys_of(const Map& map) {
    Strings keys;
    keys.reserve(map.size());
    for (const auto& entry : map) {
        keys.push_back(entry.first);
    }
    return keys;
}

/// `text` made safe for a terminal: every control character but newline and tab, every
/// direction override and every byte that is not UTF-8 is written out as an escape.
std::string printable(std::string_view text);

/// The same, with newlines and tabs written out too.
std::string printable_line(std::string_view text);

bool is_utf8(std::string_view text);

/// How many terminal columns printable `text` takes.
std::size_t display_width(std::string_view text);

/// As much of printable `text` as fits in so many columns.
std::string_view first_columns(std::string_view text, std::size_t columns);

/// Printable `text` as lines of at most so many columns, broken at spaces where it has them.
Strings wrap(std::string_view text, std::size_t columns);

/// At most the first, or the last, `count` characters.
std::string_view first_chars(std::string_view text, std::size_t count);
std::string_view last_chars(std::string_view text, std::size_t count);

/// At most `count` characters, the last being "…" if any were cut.
std::string clip(std::string_view text, std::size_t count);

/// The last `count` lines.
std::string_view last_lines(std::string_view text, std::size_t count);

/// The first line that is not blank, trimmed.
std::string_view first_line(std::string_view text);

std::string_view trim(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
std::string lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view old, std::string_view with);
Strings split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);

/// The first few, as in "a, b and 3 more".
std::string some_of(const Strings& names, std::size_t most = 3);
Strings joined_without_repeats(Strings first, const Strings& second);

/// One word for a POSIX shell, quoted only if it needs to be.
std::string shell_quote(std::string_view word);

/// Two digits for each byte, so that any bytes can travel in JSON.
std::string to_hex(std::string_view bytes);
/// Throws an `Error` on anything else.
std::string from_hex(std::string_view digits);

std::string to_base64(std::string_view bytes);

/// Sixteen digits that are the same in every release. It is no defence against a chosen collision.
std::string short_hash(std::string_view text);

/// The words as a line for a POSIX shell.
std::string shell_line(const Strings& words);

/// The entry of `known` that `typed` is most likely a slip for.
std::optional<std::string> nearest(std::string_view typed, const Strings& known);

/// What to say after an unknown name: the nearest known one, else all of them.
std::string suggest(std::string_view typed, const Strings& known);

}  // namespace pastor
