#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// What `describe` says of a task's limits on spending, and of its provider's key.
std::vector<Enforcement> spending_enforcement(const Setup& setup,
                                              const std::optional<Walls>& walls);

}  // namespace pastor
