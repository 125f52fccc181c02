#include "runner/terminal/rendition.hpp"

namespace pastor {
namespace {

/// `38;5;N` or `38;2;R;G;B`, or the same with colons. Moves `at` to the last number that it uses.
int read_colour(const ControlSequence& sequence, std::size_t& at) {
    std::vector<int> parts = sequence.numbers[at];
    if (parts.size() == 1) {
        for (int more = sequence.at(at + 1) == 2 ? 4 : 2; more > 0; --more) {
            parts.push_back(sequence.at(++at));
        }
    }
    const auto last = [&](std::size_t back) { return parts[parts.size() - 1 - back] & 0xff; };
    return parts[1] == 2 && parts.size() >= 5
               ? Style::kTrueColour | last(2) << 16 | last(1) << 8 | last(0)
               : last(0);
}

}  // namespace

void apply_rendition(const ControlSequence& sequence, Style& style) {
    for (std::size_t at = 0; at < sequence.numbers.size(); ++at) {
        const int code = sequence.at(at);
        int& colour = code / 10 == 3 || code / 10 == 9 ? style.foreground : style.background;
        if (code == 0) {
            style = {};
        } else if (code < 10 && sequence.numbers[at].back() != 0) {
            style.marks |= 1 << code;
        } else if (code < 10 || (code >= 22 && code < 30)) {
            style.marks &= ~(code == 22 ? 0b110 : 1 << code % 10);
        } else if (code == 38 || code == 48) {
            colour = read_colour(sequence, at);
        } else if (code == 58) {
            read_colour(sequence, at);  // An underline's own.
        } else if (code >= 30 && code < 50) {
            colour = code % 10 == 9 ? Style::kPlain : code % 10;
        } else if (code >= 90 && code < 108) {
            colour = code % 10 + 8;
        }
    }
}

}  // namespace pastor
