#pragma once

#include "cmd/cli/command.hpp"
#include "core/protocol/plan.hpp"

namespace pastor::cli {

bool is_on_terminal();

/// Joins this terminal to the task's until the person detaches or the task ends. A headless
/// agent's output is followed instead.
void attach(const Invocation& call, TaskId task);

}  // namespace pastor::cli
