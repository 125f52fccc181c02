#pragma once

#include <termios.h>

#include "core/protocol/picture.hpp"

namespace pastor::cli {

/// The person's terminal, taken over for as long as this exists. Its last row is pastor's own.
/// Every escape sequence that it gets is made here: a machine supplies only text and numbers.
class Display {
public:
    Display();
    Display(const Display&) = delete;
    ~Display();

    /// What is left for the task.
    ScreenSize size() const { return size_; }
    void measure();

    void paint(const Picture& changes);
    void set_status(const std::string& line);
    /// Shows these lines in place of the task's screen, until there are none.
    void cover(std::vector<std::string> lines);

private:
    std::string row_bytes(int y) const;
    void redraw();
    void finish(std::string bytes);

    termios before_{};
    ScreenSize size_;
    Picture frame_;
    std::vector<std::vector<Span>> rows_;
    std::vector<std::string> cover_;
    std::string status_;
    std::set<int> modes_;
};

}  // namespace pastor::cli
