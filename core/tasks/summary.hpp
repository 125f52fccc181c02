#pragma once

#include <array>
#include <string>
#include <string_view>

#include "core/base/json_fwd.hpp"
#include "core/base/time.hpp"
#include "core/protocol/events.hpp"

namespace pastor {

constexpr std::size_t kMaxSummaryChars = 2000;
constexpr std::size_t kMaxSummaryTitleChars = 120;

/// How one round went.
struct Summary {
    /// The word that its text begins with. `none` is for a summary from the pane.
    enum class Outcome { done, partial, blocked, nothing_to_do, unknown, none };
    /// Who handed it in. When nobody did, the end of the `pane` stands in.
    enum class Source { agent, person, pane };

    int round = 1;
    Outcome outcome = Outcome::unknown;
    std::string text;
    Source source = Source::pane;
    Time at;
    /// A reviewer's.
    std::optional<ReviewVerdict> verdict = {};
    /// One line, for a commit and a pull request.
    std::string title = {};

    bool is_handed_in() const { return source != Source::pane; }
    bool operator==(const Summary&) const = default;
};
constexpr auto names(Summary::Outcome) {
    return std::array{"done", "partial", "blocked", "nothing to do", "unknown", "no summary"};
}
constexpr auto names(Summary::Source) { return std::array{"agent", "person", "pane"}; }
PASTOR_JSON(Summary);

/// Whether the outcome says that work is left. Such a task ends `done`, but is no pass.
constexpr bool is_incomplete(Summary::Outcome outcome) {
    return outcome == Summary::Outcome::partial || outcome == Summary::Outcome::blocked;
}
/// The same, by the outcome's name.
bool is_incomplete(std::string_view outcome);

Summary::Outcome outcome_of(std::string_view text);

/// The text after its leading "done:". Any other outcome is worth reading, and stays.
std::string_view without_done(std::string_view text);

Summary handed_in_summary(int round, std::string_view text, Summary::Source source, Time now);
Summary summary_from_pane(int round, std::string_view pane, Time now);

/// Throws unless `text` says something.
void check_summary(std::string_view text);

}  // namespace pastor
