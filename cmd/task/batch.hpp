#pragma once

#include "cmd/cli/command.hpp"
#include "core/api/task_changes.hpp"

namespace pastor::cli {

/// `task run --batch`. `request` has what the flags say, for every task of the file.
void run_batch(const Invocation& call, const api::TaskRun& request);

/// Waits for the tasks, and lists those that are not done.
void await_batch(const Invocation& call, const FanOut& range);

}  // namespace pastor::cli
