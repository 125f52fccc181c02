#pragma once

#include "head/state/submission.hpp"

namespace pastor::actions {

/// Queues a task for each of `entries`, which are changes to `common` from the lines of `file`.
/// Returns the first; the rest follow it in order.
TaskId submit_batch(Ledger& ledger, const Submission& common, const Json& entries,
                    const std::string& file);

}  // namespace pastor::actions
