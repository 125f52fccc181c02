#pragma once

#include "cmd/cli/command.hpp"
#include "cmd/cli/output.hpp"
#include "core/protocol/plan.hpp"

namespace pastor::cli {

/// The first and last id of each.
using TaskRanges = std::vector<std::pair<TaskId, TaskId>>;

/// Throws `UsageError` for anything but "t-7" or "7".
TaskId task_id(const std::string& text);

/// The first and last of "t-30..t-37", or of one id.
std::pair<TaskId, TaskId> task_range(const std::string& text);

/// The `ID` operand; inside a task it may be left out.
TaskId chosen_task(const Invocation& call);

/// A request about one task. Without `--json`, its prompt need not come back whole.
Json task_request(const Invocation& call, const char* op, TaskId id);

std::string name_of_task(const Json& task);

void print_task_table(const Json& tasks, bool wide);

/// A row, or the object with `--json`.
void print_task(const Invocation& call, const Json& task);

/// Blocks until the task is finished and returns it, telling a person why it waits.
Json await_task(const Invocation& call, Json request);

/// The same for many at once. Returns a short row for each.
Json await_tasks(const Invocation& call, const TaskRanges& ranges,
                 std::optional<Seconds> timeout = {});

/// Waits for the tasks and every copy that was fanned out with one, and returns each one's result.
Json await_results(const Invocation& call, const std::vector<TaskId>& tasks);
void print_results(const Json& results);
void require_all_passed(const Json& results);

/// Throws `task_not_done`, with the cause, unless it is done and its summary agrees.
void require_done(const Json& task);

/// What a sandbox uses, against its limits.
std::string resources_line(const Json& resources);

/// All that a person needs to judge a request for approval.
void add_request(Fields& fields, const Json& request);

/// "$0.0420", with the tokens that this leaves out because their price is not known.
std::string cost_of(const Json& usage);

/// The `Limits` in --budget, --max-tokens and --max-turns.
Json limits_of(const Invocation& call);

}  // namespace pastor::cli
