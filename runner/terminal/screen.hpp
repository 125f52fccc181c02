#pragma once

#include <optional>

#include "core/base/redact.hpp"
#include "runner/terminal/escapes.hpp"
#include "runner/terminal/grid.hpp"

namespace pastor {

/// What an xterm would show of a task's output.
///
/// This is not libvterm: Debian 12's (0.1.4) overruns a buffer on one long escape sequence, and the
/// keeper that would run it is outside the task's sandbox.
class Screen : private EscapeReader::Listener {
public:
    /// Returns the answers to what the program asks of its terminal.
    std::string feed(std::string_view bytes);
    void resize(ScreenSize size);

    bool has_mode(int mode) const { return modes_.contains(mode); }
    /// Its rows, less the blank ones at the end.
    std::string text() const;

    void mark_all_changed() { grid_.mark_all_changed(); }
    bool has_changes() const { return grid_.has_changes(); }
    /// The rows that have changed since the last call, as far as one frame holds them.
    Picture take_picture(const Redactor& redactor);

private:
    struct Cursor {
        /// One past the last column while the next character is to wrap.
        int x = 0;
        int y = 0;
        Style style;
        bool draws_lines = false;
    };
    static constexpr int kWraps = 7;
    static constexpr int kInserts = -4;

    void on_character(std::string_view bytes) override;
    void on_control(char code) override;
    void on_escape(std::string_view name) override;
    void on_sequence(const ControlSequence& sequence) override;

    bool moves_cursor(const ControlSequence& sequence);
    bool edits(const ControlSequence& sequence);
    void set_mode(int mode, bool on);
    void move_to(int x, int y);
    void move_line(int direction);
    void erase_in_row(int part);
    int column() const { return std::min(cursor_.x, size_.columns - 1); }

    EscapeReader reader_;
    ScreenSize size_;
    Grid grid_{size_};
    /// The usual screen, while a program uses the alternate one.
    std::optional<Grid> set_aside_;
    Cursor cursor_;
    Cursor saved_;
    /// The rows that scroll.
    int top_ = 0;
    int bottom_ = size_.rows - 1;
    std::set<int> modes_{kWraps, kCursorShown};
    std::string last_character_;
    std::string answers_;
};

}  // namespace pastor
