#pragma once

#include "core/base/text.hpp"

namespace pastor {

/// Every type of event. The ledger records no other, so a hook can listen for exactly these.
const Strings& event_types();

}  // namespace pastor
