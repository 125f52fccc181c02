#pragma once

#include "core/config/load.hpp"
#include "core/routing/router.hpp"

// Where the core, which knows no agent, meets the adapters.
namespace pastor {

// In agent_rules.cpp.

BuiltIns built_ins();

AgentRules agent_rules();
bool uses_a_model(const Setup& setup);

/// Whether pastor learns in time what its model costs.
bool can_be_stopped_by_cost(const Setup& setup);

/// Whether it runs on a terminal, to which a person can attach.
bool has_terminal(const Setup& setup);
bool has_terminal(const Task& task);

// In planning.cpp.

/// The head's variables that hold a key: a connector's, a provider's, a notifier's, an MCP
/// server's or a pool's.
Strings secret_variables(const Config& config);

/// The plan for the task's current round, from its setup.
Plan plan_for(const Board& board, const Task& task, Time now);

bool gets_repo_from_head(const Board& board, const Task& task);
/// Whether it is for a repo on the head's computer, and runs elsewhere. Its change has to go back.
bool runs_on_copy(const Board& board, const Task& task);

/// Whether the task may list and read all others.
bool reads_fleet(const Config& config, const Task& task);

/// Few replies are longer.
constexpr std::int64_t kLongReplyTokens = 32'000;

/// Whether a person has limited what the task may spend, beyond the default budget.
bool has_set_budget(const Board& board, const Task& task);

/// Set if the request has rules to ask about, and nobody would be asked.
std::optional<std::string> warning_of_unasked(const Request& request, const Setup& setup);

}  // namespace pastor
