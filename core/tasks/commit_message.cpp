#include "core/tasks/commit_message.hpp"

#include <algorithm>
#include <array>

#include "core/base/text.hpp"

namespace pastor {
namespace {

bool is_closing_word(const std::string& word) {
    return contains(std::array{"close", "closes", "closed", "fix", "fixes", "fixed", "resolve",
                               "resolves", "resolved", "reopen", "reopens", "reopened"},
                    word);
}

/// Such as "#9", "owner/name#9", "gh-9" or an issue's address.
bool is_reference(const std::string& word) {
    return std::ranges::any_of(
        std::array<std::string_view, 5>{"#", "!", "gh-", "/issues/", "/pull/"}, [&](auto mark) {
            const auto at = word.find(mark);
            return at != std::string::npos &&
                   std::isdigit(static_cast<unsigned char>(word[at + mark.size()])) != 0;
        });
}

bool parts_words(char letter) {
    return std::isspace(static_cast<unsigned char>(letter)) != 0 ||
           contains(std::string_view("()[],;:*\"'"), letter);
}

}  // namespace

std::optional<std::string> command_in(std::string_view message, std::int64_t own_issue) {
    std::string text = replace_all(lower(message), "://", "/");
    for (const char* skip : {"[skip ci]", "[ci skip]", "[no ci]", "[skip actions]",
                             "[actions skip]", "skip-checks:"}) {
        if (text.find(skip) != std::string::npos) {
            return skip;
        }
    }
    // The colon before a port is the only one that a word keeps.
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (parts_words(text[at]) &&
            (text[at] != ':' || std::isdigit(static_cast<unsigned char>(text[at + 1])) == 0)) {
            text[at] = ' ';
        }
    }
    std::string previous;
    for (std::string word : split(text, ' ')) {
        word.erase(word.find_last_not_of(".!?") + 1);
        if (is_closing_word(previous) && is_reference(word) &&
            word != "#" + std::to_string(own_issue)) {
            return join({previous, word}, " ");
        }
        previous = word.substr(word.find_last_of(".-/") + 1);
    }
    return std::nullopt;
}

}  // namespace pastor
