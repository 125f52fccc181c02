#pragma once

#include "head/config/job_catalog.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

/// From now on, each event queues its hooks, and each task that finishes queues its comment,
/// hand-back and finish step. They enter the outbox in the transaction that causes them.
void fill_outbox_from(Ledger& ledger, const JobCatalog& catalog);

}  // namespace pastor
