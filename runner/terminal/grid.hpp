#pragma once

#include <utility>

#include "core/protocol/picture.hpp"

namespace pastor {

/// The cells of a screen. A row is stored only as far as it is used.
class Grid {
public:
    explicit Grid(ScreenSize size) : columns_(size.columns), rows_(size.rows) {}

    /// `character` takes one or two cells.
    void put(int x, int y, std::string_view character, int width, const Style& style);
    /// Adds an accent to the character before `x`.
    void combine(int x, int y, std::string_view accent);
    /// From `x` up to `end`.
    void erase(int x, int end, int y, int background);
    /// Moves the cells from `x` on to the right; or, for a count below zero, removes some there.
    void shift(int x, int y, int count);
    /// Moves the rows from `top` through `bottom` up; or down, for a count below zero.
    void scroll(int top, int bottom, int count, int background);
    void resize(ScreenSize size);

    std::vector<Span> spans(int y) const;

    void mark_all_changed();
    bool has_changes() const;
    bool take_change(int y) { return std::exchange(rows_.at(y).changed, false); }

private:
    struct Cell {
        /// Empty for the right half of a wide character.
        std::string text = " ";
        Style style;
    };
    struct Row {
        std::vector<Cell> cells;
        bool changed = true;
    };

    /// The row, stored up to `end`, with no wide character across `x` or `end`.
    std::vector<Cell>& open(int x, int end, int y);

    int columns_;
    std::vector<Row> rows_;
};

}  // namespace pastor
