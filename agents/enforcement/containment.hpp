#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// What `describe` says of a task's isolation. `walls` is nothing until its round has started.
std::vector<Enforcement> containment_enforcement(const Setup& setup,
                                                 const std::optional<Walls>& walls);

}  // namespace pastor
