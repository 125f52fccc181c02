#pragma once

#include "head/state/submission.hpp"

namespace pastor::actions {

/// Queues a task for each of `entries`, which are changes to `common` from the lines of `file`.
/// Returns the first; the rest follow it in order.
TaskId submit_batch(Ledger& ledger, const Submission& common, const Json& entries,
                    const std::string& file);

/// One prompt, as several tasks.
struct Spread {
    /// A task, or a set of tries, for each. Empty for the submission's own.
    std::vector<std::pair<std::string, std::optional<std::string>>> repos_and_names;
    /// Zero for a task that is no try.
    int tries = 0;
    /// The tries take these in turn.
    Strings agents;
    Strings models;
};
constexpr int kMostTries = 20;

/// Returns the first; the rest follow it in order.
TaskId submit_spread(Ledger& ledger, const Submission& common, const Spread& spread);

}  // namespace pastor::actions
