#include "core/tasks/summary.hpp"

#include <cctype>

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Summary, round, outcome, text, source, at, verdict, title)

bool is_incomplete(std::string_view outcome) {
    return is_incomplete(from_name<Summary::Outcome>(outcome).value_or(Summary::Outcome::unknown));
}

Summary::Outcome outcome_of(std::string_view text) {
    using enum Summary::Outcome;
    // Only punctuation may come before the word: "not done" is not an outcome.
    const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0; };
    std::string line = lower(first_line(text));
    line.erase(line.begin(), std::find_if(line.begin(), line.end(), in_word));
    for (const auto outcome : {done, partial, blocked, nothing_to_do}) {
        if (const std::string word = name_of(outcome);
            line.starts_with(word) && !in_word(line[word.size()])) {
            return outcome;
        }
    }
    return unknown;
}

std::string_view without_done(std::string_view text) {
    const std::string_view whole = trim(text);
    const auto marks = whole.find_first_of(":.\n");
    const bool is_word = marks != std::string_view::npos && lower(whole.substr(0, marks)) == "done";
    return is_word ? trim(whole.substr(marks + 1)) : whole;
}

Summary handed_in_summary(int round, std::string_view text, Summary::Source source, Time now) {
    return {round, outcome_of(text), clip(trim(text), kMaxSummaryChars), source, now};
}

Summary summary_from_pane(int round, std::string_view pane, Time now) {
    return {round, Summary::Outcome::none, std::string(trim(last_chars(pane, kMaxSummaryChars))),
            Summary::Source::pane, now};
}

void check_summary(std::string_view text) {
    if (trim(text).empty()) {
        throw Error("summary_empty",
                    "the summary is blank; begin it with done, partial, blocked or nothing to do");
    }
}

}  // namespace pastor
