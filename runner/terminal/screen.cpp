#include "runner/terminal/screen.hpp"

#include <fmt/core.h>

#include "runner/terminal/rendition.hpp"

namespace pastor {
namespace {

constexpr std::size_t kPictureBytes = 256 << 10;
constexpr std::size_t kSpanOverhead = 32;
constexpr int kTabWidth = 8;

std::string_view as_line_drawing(std::string_view letter) {
    constexpr std::string_view kLetters = "jklmnqtuvwx";
    constexpr std::string_view kLines = "┘┐┌└┼─├┤┴┬│";
    const auto at = kLetters.find(letter);
    return at != std::string_view::npos ? kLines.substr(at * 3, 3) : letter;
}

std::string text_in(const std::vector<Span>& spans) {
    std::string text;
    for (const Span& span : spans) {
        text += span.text;
    }
    return text.erase(text.find_last_not_of(' ') + 1);
}

}  // namespace

std::string Screen::feed(std::string_view bytes) {
    reader_.feed(bytes, *this);
    return std::exchange(answers_, {});
}

void Screen::resize(ScreenSize size) {
    size = size.within_limits();
    if (size == size_) {
        return;
    }
    const int lost = std::max(0, cursor_.y + 1 - size.rows);
    grid_.scroll(0, size_.rows - 1, lost, Style::kPlain);
    grid_.resize(size_ = size);
    top_ = 0;
    bottom_ = size.rows - 1;
    move_to(cursor_.x, cursor_.y - lost);
}

std::string Screen::text() const {
    std::string text;
    for (int y = 0; y < size_.rows; ++y) {
        text += text_in(grid_.spans(y)) + "\n";
    }
    text.erase(text.find_last_not_of('\n') + 1);
    return text.empty() ? text : text + "\n";
}

Picture Screen::take_picture(const Redactor& redactor) {
    Picture picture{size_, column(), cursor_.y, modes_, {}};
    std::size_t bytes = 0;
    for (int y = 0; y < size_.rows && bytes < kPictureBytes; ++y) {
        if (grid_.take_change(y)) {
            auto spans = grid_.spans(y);
            const std::string text = text_in(spans);
            if (std::string clean = redactor(text); clean != text) {
                spans = {{std::move(clean), {}}};
            }
            bytes += text.size() + spans.size() * kSpanOverhead;
            picture.rows.push_back({y, std::move(spans)});
        }
    }
    return picture;
}

void Screen::move_to(int x, int y) {
    cursor_.x = std::clamp(x, 0, size_.columns - 1);
    cursor_.y = std::clamp(y, 0, size_.rows - 1);
}

void Screen::move_line(int direction) {
    if (cursor_.y == (direction > 0 ? bottom_ : top_)) {
        grid_.scroll(top_, bottom_, direction, cursor_.style.background);
    } else {
        cursor_.y = std::clamp(cursor_.y + direction, 0, size_.rows - 1);
    }
}

void Screen::on_character(std::string_view bytes) {
    bytes = cursor_.draws_lines ? as_line_drawing(bytes) : bytes;
    const int width = bytes.size() == 1 ? 1 : static_cast<int>(display_width(bytes));
    if (width == 0) {
        // Controls above ASCII and direction overrides have no width either, and are no accents.
        return grid_.combine(cursor_.x, cursor_.y, printable(bytes) == bytes ? bytes : "");
    }
    if (cursor_.x + width > size_.columns) {
        cursor_.x = has_mode(kWraps) ? 0 : size_.columns - width;
        if (has_mode(kWraps)) {
            move_line(1);
        }
    }
    if (has_mode(kInserts)) {
        grid_.shift(cursor_.x, cursor_.y, width);
    }
    grid_.put(cursor_.x, cursor_.y, bytes, width, cursor_.style);
    cursor_.x += width;
    last_character_ = bytes;
}

void Screen::on_control(char code) {
    if (code >= '\n' && code <= '\f') {
        move_line(1);
    } else if (code == '\r' || code == '\b') {
        move_to(code == '\r' ? 0 : cursor_.x - 1, cursor_.y);
    } else if (code == '\t' && cursor_.x < size_.columns) {
        move_to((cursor_.x / kTabWidth + 1) * kTabWidth, cursor_.y);
    }
}

void Screen::on_escape(std::string_view name) {
    if (name == "7") {
        saved_ = cursor_;
    } else if (name == "8") {
        cursor_ = saved_;
        move_to(cursor_.x, cursor_.y);
    } else if (name == "D" || name == "E" || name == "M") {
        cursor_.x = name == "E" ? 0 : cursor_.x;
        move_line(name == "M" ? -1 : 1);
    } else if (name.starts_with('(')) {
        cursor_.draws_lines = name == "(0";
    } else if (name == "c") {
        grid_ = Grid(size_);
        cursor_ = {};
        top_ = 0;
        bottom_ = size_.rows - 1;
        modes_ = {kWraps, kCursorShown};
    }
}

void Screen::set_mode(int mode, bool on) {
    if (mode == kWraps || mode == kInserts || shared_modes().contains(mode)) {
        if (on) {
            modes_.insert(mode);
        } else {
            modes_.erase(mode);
        }
    } else if ((mode == 47 || mode == 1047 || mode == 1049) && on != set_aside_.has_value()) {
        if (mode == 1049) {
            on_escape(on ? "7" : "8");
        }
        Grid next = on ? Grid(size_) : std::move(set_aside_.value());
        set_aside_ = on ? std::optional(std::move(grid_)) : std::nullopt;
        grid_ = std::move(next);
        grid_.resize(size_);
    }
}

bool Screen::moves_cursor(const ControlSequence& sequence) {
    const int count = sequence.count();
    const int x = column();
    const int y = cursor_.y;
    const int up = std::max(y - count, y >= top_ ? top_ : 0);
    const int down = y <= bottom_ ? std::min(y + count, bottom_) : y + count;
    // clang-format off
    switch (sequence.last) {
        case 'A': move_to(x, up); break;
        case 'B': move_to(x, down); break;
        case 'C': move_to(x + count, y); break;
        case 'D': move_to(cursor_.x - count, y); break;
        case 'E': move_to(0, down); break;
        case 'F': move_to(0, up); break;
        case 'G': case '`': move_to(count - 1, y); break;
        case 'H': case 'f': move_to(sequence.at(1) - 1, count - 1); break;
        case 'Z': move_to(((x + kTabWidth - 1) / kTabWidth - count) * kTabWidth, y); break;
        case 'd': move_to(x, count - 1); break;
        case 's': on_escape("7"); break;
        case 'u': on_escape("8"); break;
        default: return false;
    }
    // clang-format on
    return true;
}

/// 0 is from the cursor on, 1 up to it, and 2 all.
void Screen::erase_in_row(int part) {
    grid_.erase(part == 0 ? cursor_.x : 0, part == 1 ? cursor_.x + 1 : size_.columns, cursor_.y,
                cursor_.style.background);
}

bool Screen::edits(const ControlSequence& sequence) {
    const char last = sequence.last;
    const int count = sequence.count();
    const int background = cursor_.style.background;
    if (const int part = sequence.at(0); (last == 'J' || last == 'K') && part <= 2) {
        erase_in_row(part);
        for (int y = 0; last == 'J' && y < size_.rows; ++y) {
            if (y < cursor_.y ? part != 0 : y > cursor_.y && part != 1) {
                grid_.erase(0, size_.columns, y, background);
            }
        }
    } else if (last == 'X') {
        grid_.erase(cursor_.x, cursor_.x + count, cursor_.y, background);
    } else if (last == '@' || last == 'P') {
        grid_.shift(cursor_.x, cursor_.y, last == '@' ? count : -count);
    } else if ((last == 'L' || last == 'M') && cursor_.y >= top_ && cursor_.y <= bottom_) {
        grid_.scroll(cursor_.y, bottom_, last == 'M' ? count : -count, background);
    } else if (last == 'S' || last == 'T') {
        grid_.scroll(top_, bottom_, last == 'S' ? count : -count, background);
    } else if (last == 'b' && !last_character_.empty()) {
        const std::string character = last_character_;
        for (int left = std::min(count, size_.columns); left > 0; --left) {
            on_character(character);
        }
    } else {
        return false;
    }
    return true;
}

void Screen::on_sequence(const ControlSequence& sequence) {
    const char last = sequence.last;
    if ((last == 'h' || last == 'l') && (sequence.marks.empty() || sequence.marks == "?")) {
        for (const auto& mode : sequence.numbers) {
            set_mode(sequence.marks.empty() ? -mode[0] : mode[0], last == 'h');
        }
    } else if (!sequence.marks.empty() || moves_cursor(sequence) || edits(sequence)) {
        return;
    } else if (last == 'm') {
        apply_rendition(sequence, cursor_.style);
    } else if (last == 'r') {
        const int end = sequence.at(1) == 0 ? size_.rows : std::min(sequence.at(1), size_.rows);
        if (sequence.count() < end) {
            top_ = sequence.count() - 1;
            bottom_ = end - 1;
            move_to(0, 0);
        }
    } else if (last == 'c') {
        answers_ += "\033[?1;2c";
    } else if (last == 'n' && sequence.at(0) == 6) {
        answers_ += fmt::format("\033[{};{}R", cursor_.y + 1, column() + 1);
    }
}

}  // namespace pastor
