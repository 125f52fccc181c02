#pragma once

#include <string>
#include <string_view>

#include "core/base/json_fwd.hpp"
#include "core/base/time.hpp"

namespace pastor {

constexpr std::size_t kMaxSummaryChars = 2000;
constexpr std::string_view kUnknownOutcome = "unknown";

/// How one round went.
struct Summary {
    int round = 1;
    std::string outcome;
    std::string text;
    /// "agent", "person", or "pane" when nobody handed one in.
    std::string source;
    Time at;

    bool operator==(const Summary&) const = default;
};
PASTOR_JSON(Summary);

/// `done`, `partial`, `blocked` or `nothing to do`, if the text begins with one of them.
std::string outcome_of(std::string_view text);

Summary handed_in_summary(int round, std::string_view text, std::string source, Time now);
Summary summary_from_pane(int round, std::string_view pane, Time now);

/// Throws unless `text` says something.
void check_summary(std::string_view text);

}  // namespace pastor
