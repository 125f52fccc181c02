#include "cmd/attach/display.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace pastor::cli {
namespace {

constexpr int kReverse = 1 << 7;

std::string colour_codes(int colour, int base) {
    if (colour < 0) {
        return "";
    }
    if (colour < 16) {
        return fmt::format(";{}", base + colour % 8 + (colour < 8 ? 0 : 60));
    }
    return colour < Style::kTrueColour
               ? fmt::format(";{};5;{}", base + 8, colour & 0xff)
               : fmt::format(";{};2;{};{};{}", base + 8, colour >> 16 & 0xff, colour >> 8 & 0xff,
                             colour & 0xff);
}

std::string rendition(const Style& style) {
    std::string codes = "0";
    for (int mark = 1; mark < 10; ++mark) {
        codes += (style.marks & 1 << mark) != 0 ? fmt::format(";{}", mark) : "";
    }
    return fmt::format("\033[{}{}{}m", codes, colour_codes(style.foreground, 30),
                       colour_codes(style.background, 40));
}

/// Each span is placed afresh, in case the terminal differs on a character's width.
std::string spans_bytes(int y, const std::vector<Span>& spans, std::size_t columns) {
    std::string bytes = fmt::format("\033[{}H\033[0m\033[K", y + 1);
    std::size_t x = 0;
    for (const Span& span : spans) {
        const std::string whole = printable_line(span.text);
        const std::string_view text = first_columns(whole, columns - x);
        if (!text.empty()) {
            bytes += fmt::format("\033[{}G{}{}", x + 1, rendition(span.style), text);
        }
        x += display_width(text);
    }
    return bytes;
}

}  // namespace

Display::Display() {
    if (::tcgetattr(STDIN_FILENO, &before_) != 0) {
        throw system_failure("use the terminal");
    }
    termios raw = before_;
    ::cfmakeraw(&raw);
    ::tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    write_all(STDOUT_FILENO, "\033[?1049h\033[?7l");
    measure();
}

Display::~Display() {
    std::string bytes;
    for (const int mode : modes_) {
        bytes += fmt::format("\033[?{}l", mode);
    }
    bytes += "\033[0m\033[?7h\033[?25h\033[?1049l";
    [[maybe_unused]] const auto written = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
    ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &before_);
}

void Display::measure() {
    winsize window{24, 80, 0, 0};
    ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    size_ = (window.ws_row > 0 ? ScreenSize{window.ws_col, window.ws_row - 1} : ScreenSize{80, 23})
                .within_limits();
    write_all(STDOUT_FILENO, "\033[0m\033[2J");
    redraw();
}

std::string Display::row_bytes(int y) const {
    const auto columns = static_cast<std::size_t>(size_.columns);
    if (y == size_.rows) {
        return spans_bytes(y, {{status_ + std::string(columns, ' '), {.marks = kReverse}}},
                           columns);
    }
    if (!cover_.empty()) {
        return spans_bytes(y, {{y < std::ssize(cover_) ? cover_[y] : "", {}}}, columns);
    }
    return spans_bytes(y, y < std::ssize(rows_) ? rows_[y] : std::vector<Span>{}, columns);
}

void Display::redraw() {
    std::string bytes;
    for (int y = 0; y <= size_.rows; ++y) {
        bytes += row_bytes(y);
    }
    finish(bytes);
}

void Display::paint(const Picture& changes) {
    const bool resized = changes.size != frame_.size;
    frame_ = {changes.size, changes.cursor_x, changes.cursor_y, changes.modes, {}};
    rows_.resize(changes.size.within_limits().rows);
    std::string bytes;
    for (const ScreenRow& row : changes.rows) {
        rows_.at(row.y) = row.spans;
        bytes += row.y < size_.rows && cover_.empty() ? row_bytes(row.y) : "";
    }
    if (resized) {
        redraw();
    } else {
        finish(bytes);
    }
}

void Display::set_status(const std::string& line) {
    status_ = line;
    finish(row_bytes(size_.rows));
}

void Display::cover(std::vector<std::string> lines) {
    if (lines != cover_) {
        cover_ = std::move(lines);
        redraw();
    }
}

/// Sets the modes and the cursor, and writes it all at once.
void Display::finish(std::string bytes) {
    bytes.insert(0, fmt::format("\033[?{}l", kCursorShown));
    modes_.erase(kCursorShown);
    bytes += fmt::format("\033[0m\033[{};{}H", std::clamp(frame_.cursor_y, 0, size_.rows - 1) + 1,
                         std::clamp(frame_.cursor_x, 0, size_.columns - 1) + 1);
    for (const int mode : shared_modes()) {
        const bool on = cover_.empty() && frame_.modes.contains(mode);
        if (on ? modes_.insert(mode).second : modes_.erase(mode) > 0) {
            bytes += fmt::format("\033[?{}{}", mode, on ? 'h' : 'l');
        }
    }
    write_all(STDOUT_FILENO, bytes);
}

}  // namespace pastor::cli
