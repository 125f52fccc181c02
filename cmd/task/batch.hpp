#pragma once

#include "cmd/cli/command.hpp"
#include "core/api/task_changes.hpp"

namespace pastor::cli {

/// `task run --batch`. `request` has what the flags say, for every task of the file.
void run_batch(const Invocation& call, const api::TaskRun& request);

}  // namespace pastor::cli
