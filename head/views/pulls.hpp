#pragma once

#include "core/api/task_row.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

/// Nothing if the task has no pull request.
std::optional<api::PullRow> pull_view(Ledger& ledger, const Task& task);

}  // namespace pastor
