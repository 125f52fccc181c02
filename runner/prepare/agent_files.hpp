#pragma once

#include "runner/round/launch.hpp"
#include "runner/workspace/record.hpp"

namespace pastor {

/// Puts into the launch's context what `agent_setup` asks for, from the machine's home and from the
/// default branch of a trusted repo, and turns the prompt into that of the plan's slash command.
/// Returns a warning if there is anything that the agent goes without.
Strings give_agent_files(const Plan& plan, Launch& launch, const WorkspaceFolder& folder,
                         const std::optional<WorkspaceRecord>& workspace);

/// For an agent that obeys the instructions in its checkout, where those are not the default
/// branch's. A reviewer's are removed, outside code is refused, and for another task's work this
/// returns a warning.
Strings vet_instructions(const Plan& plan, const WorkspaceFolder& folder,
                         const WorkspaceRecord& workspace);

}  // namespace pastor
