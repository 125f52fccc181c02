#include "core/tasks/summary.hpp"

#include <cctype>

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Summary, round, outcome, text, source, at)

std::string outcome_of(std::string_view text) {
    // Only punctuation may come before the word: "not done" is not an outcome.
    const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0; };
    std::string line = lower(first_line(text));
    line.erase(line.begin(), std::find_if(line.begin(), line.end(), in_word));
    for (const std::string_view outcome : {"done", "partial", "blocked", "nothing to do"}) {
        if (line.starts_with(outcome) && !in_word(line[outcome.size()])) {
            return std::string(outcome);
        }
    }
    return std::string(kUnknownOutcome);
}

Summary handed_in_summary(int round, std::string_view text, std::string source, Time now) {
    return {round, outcome_of(text), clip(trim(text), kMaxSummaryChars), std::move(source), now};
}

Summary summary_from_pane(int round, std::string_view pane, Time now) {
    return {round, "no summary", std::string(trim(last_chars(pane, kMaxSummaryChars))), "pane",
            now};
}

void check_summary(std::string_view text) {
    if (trim(text).empty()) {
        throw Error("summary_empty",
                    "the summary is blank; begin it with done, partial, blocked or nothing to do");
    }
}

}  // namespace pastor
