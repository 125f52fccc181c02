#pragma once

#include "core/tasks/setup.hpp"
#include "profiles/commands/judge.hpp"

namespace pastor {

/// What would become of a command line in a task with `setup` that works in `repo`, as far as that
/// can be told without its machine. An ask that the task would refuse is a deny.
Ruling verdict_on(const std::string& line, const Setup& setup, const std::string& repo);

}  // namespace pastor
