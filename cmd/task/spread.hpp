#pragma once

#include "cmd/cli/command.hpp"
#include "core/api/task_changes.hpp"

namespace pastor::cli {

/// Whether `task run` is to make several tasks of its one prompt, by `--tries` or several `--repo`.
bool is_spread(const Invocation& call);

void run_spread(const Invocation& call, const api::TaskRun& request);

}  // namespace pastor::cli
