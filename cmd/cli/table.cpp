#include <sys/ioctl.h>
#include <unistd.h>

#include "cmd/cli/output.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kGap = 2;
/// What a column of sentences needs, and the longest word that is never broken.
constexpr std::size_t kLeastForProse = 28;

struct Column {
    /// The heading first.
    Strings cells;
    std::size_t width = 0;
    bool has_states = false;

    std::size_t least() const { return std::min(width, kLeastForProse); }
};

template <typename Width>
std::size_t sum_of(const std::vector<Column>& columns, Width width) {
    std::size_t sum = 0;
    for (const Column& column : columns) {
        sum += std::invoke(width, column) + kGap;
    }
    return sum - kGap;
}

/// Nothing is cut: empty columns go, long cells wrap, and the last columns, which it returns, go
/// beneath each row.
std::vector<Column> fit(std::vector<Column>& columns, std::size_t room) {
    if (sum_of(columns, &Column::width) > room && columns[0].cells.size() > 1) {
        const auto is_empty = [](const Column& column) {
            return std::all_of(column.cells.begin() + 1, column.cells.end(),
                               [](const auto& cell) { return cell == "-"; });
        };
        columns.erase(std::remove_if(columns.begin() + 1, columns.end(), is_empty), columns.end());
    }
    std::vector<Column> beneath;
    for (; columns.size() > 1 && sum_of(columns, &Column::least) > room; columns.pop_back()) {
        beneath.insert(beneath.begin(), std::move(columns.back()));
    }
    for (Column& column : columns) {
        column.width = std::min(column.width, room);
    }
    while (sum_of(columns, &Column::width) > room) {
        --std::max_element(columns.begin(), columns.end(), [](const Column& a, const Column& b) {
              return a.width < b.width;
          })->width;
    }
    return beneath;
}

std::string text_beneath(const std::vector<Column>& columns, std::size_t row, std::size_t room) {
    Strings parts;
    for (const Column& column : columns) {
        if (const std::string& cell = column.cells[row]; cell != "-") {
            parts.push_back(contains(cell, ' ') && &column == &columns.back()
                                ? cell
                                : lower(column.cells[0]) + " " + cell);
        }
    }
    return parts.empty() ? "" : "  " + join(wrap(join(parts, ", "), room - kGap), "\n  ") + "\n";
}

std::string row_text(const std::vector<Column>& columns, std::size_t row) {
    std::vector<Strings> wrapped;
    std::size_t height = 1;
    for (const Column& column : columns) {
        height =
            std::max(height, wrapped.emplace_back(wrap(column.cells[row], column.width)).size());
    }
    std::string text;
    for (std::size_t line = 0; line < height; ++line) {
        std::size_t owed = 0;
        for (std::size_t at = 0; at < columns.size(); ++at) {
            const std::string part = line < wrapped[at].size() ? wrapped[at][line] : "";
            if (!part.empty()) {
                text += std::string(std::exchange(owed, 0), ' ');
                text += row == 0                 ? painted(part, Paint::bold)
                        : columns[at].has_states ? painted_state(part)
                                                 : part;
            }
            owed += columns[at].width + kGap - display_width(part);
        }
        text += "\n";
    }
    return text;
}

}  // namespace

std::optional<std::size_t> terminal_width() {
    winsize size{};
    return ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= 20
               ? std::optional<std::size_t>(size.ws_col)
               : std::nullopt;
}

void Table::add_columns(std::initializer_list<const char*> headings) {
    for (const char* heading : headings) {
        columns_.push_back({heading});
    }
}

void Table::add(const std::vector<Json>& cells) {
    for (std::size_t at = 0; at < columns_.size(); ++at) {
        columns_[at].push_back(or_dash(text_of(cells.at(at))));
    }
}

void Table::print() const {
    std::vector<Column> columns;
    for (const Strings& cells : columns_) {
        Column& one = columns.emplace_back(Column{
            cells, 0, contains(std::array{"STATE", "CHANNEL", "RESULT", "OUTCOME"}, cells[0])});
        for (const std::string& cell : cells) {
            one.width = std::max(one.width, display_width(cell));
        }
    }
    const auto room = terminal_width();
    const auto beneath = room ? fit(columns, *room) : std::vector<Column>{};
    std::string text;
    for (std::size_t row = 0; row < columns_[0].size(); ++row) {
        text += row_text(columns, row);
        text += row > 0 ? text_beneath(beneath, row, room.value_or(0)) : "";
    }
    print_painted(text);
}

}  // namespace pastor::cli
