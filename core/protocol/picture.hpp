#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/base/json_fwd.hpp"

// A task's screen as text and styles. No escape sequence of a task's leaves its keeper.
namespace pastor {

struct ScreenSize {
    static constexpr int kMostColumns = 500;
    static constexpr int kMostRows = 200;

    int columns = 200;
    int rows = 50;

    ScreenSize within_limits() const;
    bool operator==(const ScreenSize&) const = default;
};
PASTOR_JSON(ScreenSize);

struct Style {
    /// A colour is this, a number of the palette, or `kTrueColour` plus its 24 bits.
    static constexpr int kPlain = -1;
    static constexpr int kTrueColour = 1 << 24;

    int foreground = kPlain;
    int background = kPlain;
    /// Bit N stands for the terminal's rendition N: 1 is bold, 7 is reverse.
    int marks = 0;

    bool operator==(const Style&) const = default;
};

struct Span {
    std::string text;
    Style style;
};
PASTOR_JSON(Span);

struct ScreenRow {
    int y = 0;
    std::vector<Span> spans;
};
PASTOR_JSON(ScreenRow);

/// The terminal's private modes that a viewer follows: those for the cursor, keys, mouse and paste.
constexpr int kCursorShown = 25;
constexpr int kBracketedPaste = 2004;
const std::set<int>& shared_modes();

struct Picture {
    ScreenSize size;
    int cursor_x = 0;
    int cursor_y = 0;
    std::set<int> modes;
    /// Those that have changed.
    std::vector<ScreenRow> rows;
};
PASTOR_JSON(Picture);

/// The bytes for a key's name, such as "Enter", "Up", "C-c" or "y". Throws an `Error` if it is
/// none.
std::string bytes_of_key(const std::string& name);

}  // namespace pastor
