#include "runner/terminal/escapes.hpp"

#include <bit>

#include "core/base/text.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostParts = 32;
constexpr int kLargestNumber = 65535;

}  // namespace

void EscapeReader::feed(std::string_view bytes, Listener& listener) {
    for (const char byte : bytes) {
        if (byte == '\033' || byte == '\030' || byte == '\032') {
            state_ = byte == '\033' ? State::escape : State::text;
            held_.clear();
        } else if (state_ == State::string) {
            state_ = byte == '\a' ? State::text : state_;
        } else if (static_cast<unsigned char>(byte) < ' ' || byte == '\177') {
            listener.on_control(byte);
        } else if (state_ == State::text) {
            read_text(byte, listener);
        } else if (state_ == State::escape) {
            read_escape(byte, listener);
        } else {
            read_sequence(byte, listener);
        }
    }
}

void EscapeReader::read_text(char byte, Listener& listener) {
    const auto leading_ones = [](char of) {
        return std::countl_one(static_cast<unsigned char>(of));
    };
    if (leading_ones(byte) != 1) {
        held_.clear();
    }
    held_ += byte;
    if (std::ssize(held_) >= leading_ones(held_[0])) {
        listener.on_character(leading_ones(byte) == 0 || is_utf8(held_) ? std::string_view(held_)
                                                                        : "\uFFFD");
        held_.clear();
    }
}

void EscapeReader::read_escape(char byte, Listener& listener) {
    if (held_.empty() && byte == '[') {
        state_ = State::sequence;
        sequence_ = {"", {{0}}};
    } else if (held_.empty() && contains(std::string_view("]PX^_"), byte)) {
        state_ = State::string;
    } else if (held_ += byte; byte >= '0' || held_.size() == kMostParts) {
        state_ = State::text;
        listener.on_escape(held_);
        held_.clear();
    }
}

void EscapeReader::read_sequence(char byte, Listener& listener) {
    auto& numbers = sequence_.numbers;
    if (byte >= '0' && byte <= '9') {
        numbers.back().back() = std::min(numbers.back().back() * 10 + (byte - '0'), kLargestNumber);
    } else if (byte >= '@') {
        state_ = State::text;
        sequence_.last = byte;
        listener.on_sequence(sequence_);
    } else if (byte == ';' && numbers.size() < kMostParts) {
        numbers.push_back({0});
    } else if (byte == ':' && numbers.back().size() < kMostParts) {
        numbers.back().push_back(0);
    } else if (sequence_.marks.size() < kMostParts) {
        sequence_.marks += byte;
    }
}

}  // namespace pastor
