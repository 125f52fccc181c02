#include <sys/ioctl.h>
#include <unistd.h>

#include <numeric>

#include "cmd/cli/output.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kGap = 2;
constexpr std::size_t kNarrowest = 4;
/// With less room than this, the last column goes beneath each row.
constexpr std::size_t kLeastForProse = 30;

struct Laid {
    /// The heading first.
    Strings cells;
    std::size_t width = 0;
    bool has_states = false;
};

std::size_t total_width(const std::vector<Laid>& columns) {
    return std::accumulate(
               columns.begin(), columns.end(), std::size_t{0},
               [](std::size_t sum, const Laid& one) { return sum + one.width + kGap; }) -
           kGap;
}

/// Nothing is cut: empty columns go, and cells wrap. Returns the column that has to go beneath.
std::optional<Laid> fit(std::vector<Laid>& columns, std::size_t room) {
    if (total_width(columns) > room && columns[0].cells.size() > 1) {
        const auto is_empty = [](const Laid& column) {
            return std::all_of(column.cells.begin() + 1, column.cells.end(),
                               [](const auto& cell) { return cell == "-"; });
        };
        columns.erase(std::remove_if(columns.begin() + 1, columns.end(), is_empty), columns.end());
    }
    std::optional<Laid> beneath;
    if (const std::size_t last = columns.back().width;
        last >= kLeastForProse / 2 && columns.size() > 1 &&
        total_width(columns) - last + std::min(last, kLeastForProse) > room) {
        beneath = std::move(columns.back());
        columns.pop_back();
    }
    for (Laid& column : columns) {
        column.width = std::min(column.width, room);
    }
    while (total_width(columns) > room) {
        Laid& widest =
            *std::max_element(columns.begin(), columns.end(),
                              [](const Laid& a, const Laid& b) { return a.width < b.width; });
        if (widest.width <= kNarrowest) {
            break;
        }
        --widest.width;
    }
    return beneath;
}

std::string row_text(const std::vector<Laid>& columns, std::size_t row) {
    std::vector<Strings> wrapped;
    std::size_t height = 1;
    for (const Laid& column : columns) {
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

Column::Column(const char* heading, const char* key)
    : Column(heading, [key](const Json& row) { return text_of(row, key); }) {}

Column::Column(const char* heading, std::function<std::string(const Json&)> of_row)
    : title(heading), cell(std::move(of_row)) {}

void print_table(const std::vector<Column>& columns, const Json& rows) {
    std::vector<Laid> laid;
    for (const Column& column : columns) {
        Laid& one = laid.emplace_back(
            Laid{{column.title},
                 column.title.size(),
                 contains(std::array{"STATE", "CHANNEL", "RESULT", "OUTCOME"}, column.title)});
        for (const Json& row : rows) {
            one.width = std::max(one.width,
                                 display_width(one.cells.emplace_back(or_dash(column.cell(row)))));
        }
    }
    const auto room = terminal_width();
    const auto beneath = room ? fit(laid, *room) : std::nullopt;
    std::string text;
    for (std::size_t row = 0; row <= rows.size(); ++row) {
        text += row_text(laid, row);
        if (beneath && row > 0 && beneath->cells[row] != "-") {
            text += "  " + join(wrap(beneath->cells[row], room.value() - kGap), "\n  ") + "\n";
        }
    }
    print_painted(text);
}

}  // namespace pastor::cli
