#pragma once

#include "runner/round/launch.hpp"
#include "runner/workspace/record.hpp"

namespace pastor {

/// Puts into the launch's context what `agent_setup` asks for, from the machine's home and from the
/// default branch of a trusted repo, and turns the prompt into that of the plan's slash command.
/// Returns a warning if there is anything that the agent goes without.
Strings give_agent_files(const Plan& plan, Launch& launch, const WorkspaceFolder& folder,
                         const std::optional<WorkspaceRecord>& workspace);

}  // namespace pastor
