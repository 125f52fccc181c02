#pragma once

#include "cmd/cli/command.hpp"
#include "cmd/cli/output.hpp"
#include "core/api/task_queries.hpp"
#include "core/api/waiting.hpp"

namespace pastor::cli {

/// Throws `UsageError` for anything but "t-7" or "7".
TaskId task_id(const std::string& text);

/// The first and last of "t-30..t-37", or of one id.
std::pair<TaskId, TaskId> task_range(const std::string& text);

/// Every value of that operand or flag: ids and ranges, which commas may part too.
api::TaskRanges task_ranges(const Invocation& call, std::string_view name);

/// The `ID` operand; inside a task it may be left out.
TaskId chosen_task(const Invocation& call);

using TaskRows = std::vector<api::TaskRow>;

/// A table, or the array with `--json`.
void print_tasks(const Invocation& call, const Received<TaskRows>& tasks);

/// A row, or the object with `--json`.
void print_task(const Invocation& call, const Received<api::TaskRow>& task);

/// Blocks until the task is finished and returns it, telling a person why it waits.
Received<api::TaskRow> await_task(const Invocation& call, const api::TaskWait& request);

/// The same for many at once.
Received<api::TaskWaitBatch::Reply> await_tasks(const Invocation& call,
                                                const api::TaskRanges& ranges,
                                                std::optional<Seconds> timeout = {});

using Results = std::vector<api::ResultRow>;

/// Waits for the tasks and every copy that was fanned out with one, and returns each one's result.
Received<Results> await_results(const Invocation& call, const std::vector<TaskId>& tasks);
void print_results(const Results& results);
void require_all_passed(const Results& results);

/// Throws `task_not_done`, with the cause, unless it is done and its summary agrees.
void require_done(const api::TaskRow& task);

/// What a sandbox uses, against its limits.
std::string resources_line(const api::ResourcesRow& resources);

/// All that a person needs to judge a request for approval.
void add_request(Fields& fields, const api::ApprovalRow& request);

/// "$0.0420", with the tokens that this leaves out because their price is not known.
std::string cost_of(const Usage& used);

/// From --budget, --max-tokens and --max-turns.
Limits limits_of(const Invocation& call);

}  // namespace pastor::cli
