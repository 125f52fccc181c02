#include "runner/terminal/grid.hpp"

#include <algorithm>

namespace pastor {
namespace {

constexpr std::size_t kMostCellBytes = 15;

}  // namespace

std::vector<Grid::Cell>& Grid::open(int x, int end, int y) {
    Row& row = rows_.at(y);
    row.changed = true;
    row.cells.resize(std::max<std::size_t>(row.cells.size(), end));
    for (const int edge : {x, end}) {
        if (edge > 0 && edge < std::ssize(row.cells) && row.cells[edge].text.empty()) {
            row.cells[edge - 1].text = row.cells[edge].text = " ";
        }
    }
    return row.cells;
}

void Grid::put(int x, int y, std::string_view character, int width, const Style& style) {
    auto& cells = open(x, x + width, y);
    cells[x] = {std::string(character), style};
    if (width == 2) {
        cells[x + 1] = {"", style};
    }
}

void Grid::combine(int x, int y, std::string_view accent) {
    Row& row = rows_.at(y);
    if (x > 0 && x <= std::ssize(row.cells)) {
        std::string& text = row.cells[x - (x > 1 && row.cells[x - 1].text.empty() ? 2 : 1)].text;
        text += text.size() + accent.size() <= kMostCellBytes ? accent : "";
        row.changed = true;
    }
}

void Grid::erase(int x, int end, int y, int background) {
    end = std::min(end, columns_);
    if (end == columns_ && background == Style::kPlain) {
        return open(x, x, y).resize(x);
    }
    auto& cells = open(x, end, y);
    std::fill(cells.begin() + x, cells.begin() + end, Cell{" ", {.background = background}});
}

void Grid::shift(int x, int y, int count) {
    count = std::clamp(count, x - columns_, columns_ - x);
    auto& cells = open(x, x - std::min(count, 0), y);
    if (count < 0) {
        cells.erase(cells.begin() + x, cells.begin() + x - count);
    } else {
        cells.insert(cells.begin() + x, count, {});
        open(columns_, columns_, y).resize(columns_);
    }
}

void Grid::scroll(int top, int bottom, int count, int background) {
    const int height = bottom - top + 1;
    count = std::clamp(count, -height, height);
    const auto first = rows_.begin() + top;
    std::rotate(first, first + (count < 0 ? height + count : count), first + height);
    for (int y = top; y <= bottom; ++y) {
        rows_.at(y).changed = true;
        if (y + count > bottom || y + count < top) {
            erase(0, columns_, y, background);
        }
    }
}

void Grid::resize(ScreenSize size) {
    columns_ = size.columns;
    rows_.resize(size.rows);
    for (int y = 0; y < size.rows; ++y) {
        if (std::ssize(rows_[y].cells) > columns_) {
            open(columns_, columns_, y).resize(columns_);
        }
    }
    mark_all_changed();
}

std::vector<Span> Grid::spans(int y) const {
    std::vector<Span> spans;
    for (const Cell& cell : rows_.at(y).cells) {
        if (spans.empty() || spans.back().style != cell.style) {
            spans.push_back({"", cell.style});
        }
        spans.back().text += cell.text;
    }
    return spans;
}

void Grid::mark_all_changed() {
    for (Row& row : rows_) {
        row.changed = true;
    }
}

bool Grid::has_changes() const {
    return std::any_of(rows_.begin(), rows_.end(), [](const Row& row) { return row.changed; });
}

}  // namespace pastor
