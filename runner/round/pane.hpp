#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/redact.hpp"

namespace pastor {

/// Turns what a task prints into plain lines of bounded total size.
///
/// A carriage return redraws the line, so a progress bar leaves only its last state; escape
/// sequences and other controls are dropped.
class Pane {
public:
    /// Of a round's output, the first `head` bytes and the last `tail` bytes are kept.
    struct Limits {
        std::size_t head = 4 << 20;
        std::size_t tail = 128 << 10;
    };

    explicit Pane(Limits limits) : limits_(limits) {}

    /// Secrets are looked for in whole lines, once their escape sequences are gone, so it does not
    /// matter how they were split or coloured.
    void redact_with(Redactor redactor) { redactor_ = std::move(redactor); }

    void feed(std::string_view bytes);

    /// Ends the last line, and makes everything that is kept ready to take.
    void close();

    /// How much `take` would return.
    std::size_t ready() const { return ready_.size(); }

    /// Hands over the text that is final.
    std::string take();

    /// What follows that: the unfinished line and, past the limit, the latest lines.
    std::string tail();

    bool overflowed() const { return overflowed_; }

private:
    enum class Parsing { text, escape, control_sequence, control_string };

    void on_control(char c);
    void on_escape_byte(char c);
    void add_text(std::string_view text);
    void keep(std::string_view text);
    void trim_latest();

    Limits limits_;
    Redactor redactor_;
    int key_lines_ = 0;
    Parsing parsing_ = Parsing::text;
    std::string line_;
    bool at_line_start_ = false;
    std::string ready_;
    std::size_t spent_ = 0;
    bool overflowed_ = false;
    std::string latest_;
    std::uint64_t dropped_ = 0;
};

}  // namespace pastor
