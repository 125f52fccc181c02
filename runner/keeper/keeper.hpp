#pragma once

#include "runner/keeper/assignment.hpp"

namespace pastor {

/// Runs one claimed round to its end, whatever becomes of the link and the head. It then ends the
/// process, unless the round has left that as it was.
void run_keeper(Assignment round, bool on_head_machine);

}  // namespace pastor
