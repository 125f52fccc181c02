#pragma once

#include "head/state/ledger.hpp"

namespace pastor {

/// Carries out the router's verdicts, if anything has changed that could move the queue.
void dispatch(Ledger& ledger);

}  // namespace pastor
