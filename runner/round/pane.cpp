#include "runner/round/pane.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/base/text.hpp"

namespace pastor {
namespace {

constexpr char kEscape = '\x1b';
/// A line that grows past this is final as far as it goes.
constexpr std::size_t kLongLine = 8192;
constexpr std::size_t kLongestSecret = kLongLine / 2;
/// Fewer characters than this give nothing away, and many an innocent word ends in them.
constexpr std::size_t kShortestTelling = 4;
/// What a journal entry costs beyond its text, so that a slow trickle is bounded too.
constexpr std::size_t kEntryOverhead = 100;

bool is_control(char c) {
    return (static_cast<unsigned char>(c) < 0x20 && c != '\t') || c == '\x7f';
}

}  // namespace

void Pane::feed(std::string_view bytes) {
    while (!bytes.empty()) {
        std::size_t used = 1;
        if (is_control(bytes[0])) {
            on_control(bytes[0]);
        } else if (parsing_ != Parsing::text) {
            on_escape_byte(bytes[0]);
        } else {
            const std::string_view piece = bytes.substr(0, kLongLine);
            used = static_cast<std::size_t>(std::find_if(piece.begin(), piece.end(), is_control) -
                                            piece.begin());
            add_text(piece.substr(0, used));
        }
        bytes.remove_prefix(used);
    }
}

void Pane::on_control(char c) {
    // Any control ends a sequence, so that an unfinished one cannot swallow what follows.
    parsing_ = c == kEscape ? Parsing::escape : Parsing::text;
    if (c == '\n') {
        line_ += c;
        keep(redactor_(line_, key_lines_));
        line_.clear();
    } else if (c == '\r') {
        at_line_start_ = true;
    } else if (c == '\b') {
        line_.resize(line_.size() - last_chars(line_, 1).size());
    }
}

void Pane::on_escape_byte(char c) {
    if (parsing_ == Parsing::escape && c == '[') {
        parsing_ = Parsing::control_sequence;
    } else if (parsing_ == Parsing::escape && contains(std::string_view("]PX^_"), c)) {
        parsing_ = Parsing::control_string;
    } else if (parsing_ == Parsing::escape && c >= '0') {
        parsing_ = Parsing::text;
    } else if (parsing_ == Parsing::control_sequence && c >= '@') {
        parsing_ = Parsing::text;
        at_line_start_ = at_line_start_ || c == 'G';
        if (c == 'K' && at_line_start_) {
            line_.clear();
        }
    }
}

void Pane::add_text(std::string_view text) {
    if (std::exchange(at_line_start_, false)) {
        line_.clear();
    }
    line_ += text;
    if (line_.size() >= kLongLine) {
        // The last character stays behind, since the rest of its bytes may be yet to come.
        std::size_t whole = line_.size() - std::min<std::size_t>(last_chars(line_, 1).size(), 4);
        const std::size_t reach = std::min(whole, kLongestSecret);
        whole -= redactor_.unsettled(std::string_view(line_).substr(whole - reach, reach));
        keep(redactor_(std::string_view(line_).substr(0, whole), key_lines_));
        line_.erase(0, whole);
    }
}

void Pane::keep(std::string_view text) {
    if (!overflowed_ && spent_ + text.size() <= limits_.head) {
        spent_ += text.size();
        ready_ += text;
        return;
    }
    if (!std::exchange(overflowed_, true)) {
        if (limits_.head > 0) {
            ready_ +=
                "[pastor: the output has reached its limit; from here only its end is kept]\n";
        }
        latest_.reserve(limits_.tail + limits_.tail / 4 + 2 * kLongLine);
    }
    latest_ += text;
    if (latest_.size() > limits_.tail + limits_.tail / 4) {
        trim_latest();
    }
}

void Pane::trim_latest() {
    if (latest_.size() <= limits_.tail) {
        return;
    }
    std::size_t cut = latest_.size() - limits_.tail;
    if (const auto line_end = latest_.find('\n', cut); line_end < cut + limits_.tail / 2) {
        cut = line_end + 1;
    }
    dropped_ += cut;
    latest_.erase(0, cut);
}

std::string Pane::tail() {
    trim_latest();
    const auto marker = dropped_ > 0 ? fmt::format("[pastor: {} bytes left out]\n", dropped_) : "";
    const std::size_t unsettled = redactor_.unsettled(line_);
    int key_lines = key_lines_;
    const std::size_t shown =
        key_lines > 0 ? 0 : line_.size() - (unsettled < kShortestTelling ? 0 : unsettled);
    const std::string line = redactor_(std::string_view(line_).substr(0, shown), key_lines);
    std::string text;
    text.reserve(marker.size() + latest_.size() + line.size());
    text.append(marker).append(latest_).append(line);
    return text;
}

std::string Pane::take() {
    spent_ += ready_.empty() ? 0 : kEntryOverhead;
    return std::exchange(ready_, {});
}

void Pane::close() {
    if (!line_.empty()) {
        on_control('\n');
    }
    ready_ += tail();
    latest_.clear();
    dropped_ = 0;
}

}  // namespace pastor
