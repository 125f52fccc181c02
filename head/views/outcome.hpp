#pragma once

#include "core/api/attention.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

api::OutcomeRow outcome_view(Ledger& ledger, const Task& task);

}  // namespace pastor
