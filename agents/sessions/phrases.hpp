#pragma once

#include <algorithm>
#include <cctype>

#include "core/base/text.hpp"

namespace pastor {

/// A text's words, for finding phrases whatever their case and punctuation. A phrase is written in
/// small letters and digits with single spaces, so "I'll" is "i ll".
class Words {
public:
    explicit Words(std::string_view text) {
        for (const unsigned char c : text) {
            if (std::isalnum(c) != 0) {
                words_ += static_cast<char>(std::tolower(c));
            } else if (words_.back() != ' ') {
                words_ += ' ';
            }
        }
        words_ += ' ';
    }

    template <typename Phrases>
    bool mention(const Phrases& phrases) const {
        return std::any_of(phrases.begin(), phrases.end(), [this](const char* phrase) {
            return words_.find(spaced(phrase)) != std::string::npos;
        });
    }

    template <typename Phrases>
    bool begin_with(const Phrases& phrases) const {
        return std::any_of(phrases.begin(), phrases.end(), [this](const char* phrase) {
            return words_.starts_with(spaced(phrase));
        });
    }

private:
    static std::string spaced(const char* phrase) { return std::string(" ").append(phrase) + ' '; }

    std::string words_ = " ";
};

}  // namespace pastor
