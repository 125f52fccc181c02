#pragma once

#include "head/config/job_catalog.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

/// Adds an entry to the outbox for each hook that listens for this event.
void queue_hooks(Ledger& ledger, const JobCatalog& catalog, const Json& record);

}  // namespace pastor
