#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pastor {

/// `ESC [`, then such as `?1;2h`.
struct ControlSequence {
    /// Its bytes that are neither numbers nor the last, such as "?".
    std::string marks;
    /// Each with the parts that follow it after colons. One that is left out is 0.
    std::vector<std::vector<int>> numbers;
    char last = 0;

    int at(std::size_t index) const { return index < numbers.size() ? numbers[index][0] : 0; }
    int count() const { return std::max(at(0), 1); }
};

/// Cuts what a program prints into characters and commands, in bounded memory. Titles, clipboards,
/// links and pictures are passed over.
class EscapeReader {
public:
    class Listener {
    public:
        virtual ~Listener() = default;
        virtual void on_character(std::string_view bytes) = 0;
        virtual void on_control(char code) = 0;
        /// What follows `ESC`, such as "7" or "(0".
        virtual void on_escape(std::string_view name) = 0;
        virtual void on_sequence(const ControlSequence& sequence) = 0;
    };

    void feed(std::string_view bytes, Listener& listener);

private:
    enum class State { text, escape, sequence, string };

    void read_text(char byte, Listener& listener);
    void read_escape(char byte, Listener& listener);
    void read_sequence(char byte, Listener& listener);

    State state_ = State::text;
    std::string held_;
    ControlSequence sequence_;
};

}  // namespace pastor
