#pragma once

#include "head/state/ledger.hpp"

namespace pastor {

/// The plan of the task's latest round, or of its first if it has had none, for a person to see.
/// A variable whose value was not stored is shown as the config has it now.
Plan plan_to_show(Ledger& ledger, const Task& task);

/// The variables that the config now gives to the task.
StringMap configured_env(const Config& config, const Task& task);

}  // namespace pastor
