#pragma once

#include "cmd/cli/command.hpp"
#include "core/api/task_row.hpp"
#include "core/spending/limits.hpp"

// The operands and flags that several commands take.

namespace pastor::cli {

/// Throws `UsageError` for anything but "t-7" or "7".
TaskId task_id(const std::string& text);

/// The first and last of "t-30..t-37", or of one id.
std::pair<TaskId, TaskId> task_range(const std::string& text);

/// Every value of that operand or flag: ids and ranges, which commas may part too.
api::TaskRanges task_ranges(const Invocation& call, std::string_view name);

/// The `ID` operand; inside a task it may be left out.
TaskId chosen_task(const Invocation& call);

/// From --budget, --max-tokens and --max-turns.
Limits limits_of(const Invocation& call);

/// A repo as the head wants it: a relative path is taken from the current folder.
std::string repo_argument(const std::string& typed);

}  // namespace pastor::cli
