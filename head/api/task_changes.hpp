#pragma once

#include "head/api/call.hpp"

// What other handlers build on.
namespace pastor::api {

/// The task's row once the queue has moved as far as it can.
TaskRow row_after_dispatch(Call& call, TaskId id, bool brief);

/// For each limit that the task asks for, where another layer's is lower.
void warn_of_lower_limits(Call& call, const Task& task);

}  // namespace pastor::api
