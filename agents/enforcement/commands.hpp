#pragma once

#include "agents/adapter.hpp"

// What `describe` says of the walls that are the same for every agent. `walls` is nothing until
// the round has started.
namespace pastor {

/// Whether any of them is about a tool as a whole or its files, and not about single commands.
bool has_rule_on_tools(const Rules& rules);

/// The guard's part in a task's rules on commands. `fallback` is what holds them without it.
std::vector<Enforcement> command_enforcement(const Setup& setup, const std::optional<Walls>& walls,
                                             const std::string& fallback);

/// What keeps any task, guarded or not, from pastor itself and from secrets.
std::vector<Enforcement> common_enforcement(const Setup& setup, const std::optional<Walls>& walls);

std::vector<Enforcement> interface_enforcement(const Setup& setup,
                                               const std::optional<Walls>& walls);

}  // namespace pastor
