#pragma once

#include "head/state/ledger.hpp"

namespace pastor {

/// Tells each notifier that is `on` what this event asks of a person.
void queue_notices(Ledger& ledger, const Json& record);

}  // namespace pastor
