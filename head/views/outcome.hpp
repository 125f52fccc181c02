#pragma once

#include "core/api/attention.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

api::OutcomeRow outcome_view(Ledger& ledger, const Task& task);

/// By what pastor has verified, and then the smallest change, the cheapest and the quickest.
std::vector<api::OutcomeRow> best_first(Ledger& ledger, const std::vector<Task>& tasks);

}  // namespace pastor
