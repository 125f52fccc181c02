#pragma once

#include "head/api/call.hpp"

// What other handlers build on.
namespace pastor::api {

TaskDescription task_describe(Call& call, const TaskDescribe& request);

/// The filter that a list asks for, with a page's limit.
TaskFilter filter_of(const Call& call, const TaskList& request);

/// For an empty list. A name that matches nothing is more likely a slip than a flock of the past.
void check_names(Call& call, const TaskFilter& filter);

}  // namespace pastor::api
