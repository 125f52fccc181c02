#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// What `describe` says of an agent that is wholly under Landlock. `own_flags` is what it is told
/// of its mode; `has_hook` that the keeper rules on each of its tool calls.
std::vector<Enforcement> walled_enforcement(const Setup& setup, const std::optional<Walls>& walls,
                                            const std::string& own_flags, bool has_hook);

/// The gap of workspace mode's limits on writes.
std::string workspace_gap(const Walls& walls);

}  // namespace pastor
