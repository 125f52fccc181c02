#pragma once

#include "cmd/cli/task_output.hpp"

// Waiting for tasks, and turning how they ended into the exit code.

namespace pastor::cli {

/// Blocks until the task is finished and returns it, telling a person why it waits.
Received<api::TaskRow> await_task(const Invocation& call, const api::TaskWait& request);

/// The same for many at once.
Received<api::TaskWaitBatch::Reply> await_tasks(const Invocation& call,
                                                const api::TaskRanges& ranges,
                                                std::optional<Seconds> timeout = {});

/// Waits for the tasks and every copy that was fanned out with one, and returns each one's result.
Received<Results> await_results(const Invocation& call, const std::vector<TaskId>& tasks);

void require_all_passed(const Results& results);

/// Throws `task_not_done`, with the cause, unless it is done and its summary agrees.
void require_done(const api::TaskRow& task);

}  // namespace pastor::cli
