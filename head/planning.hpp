#pragma once

#include "core/config/load.hpp"
#include "core/routing/router.hpp"

// Where the core, which knows no agent, meets the adapters.
namespace pastor {

BuiltIns built_ins();

AgentRules agent_rules();
bool uses_a_model(const Setup& setup);

/// The head's variables that hold a connector's or a provider's key.
Strings secret_variables(const Config& config);

/// The plan for the task's current round, from its setup.
Plan plan_for(const Board& board, const Task& task, Time now);

/// Whether the task may list and read all others.
bool reads_fleet(const Config& config, const Task& task);

}  // namespace pastor
