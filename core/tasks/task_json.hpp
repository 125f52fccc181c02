#pragma once

#include "core/tasks/task.hpp"

namespace pastor {

/// What `json_line` gives, but for the order of its keys. Most of a task is its setup and rules,
/// which it often shares with the last one, so their text is made only once.
std::string task_line(const Task& task);

}  // namespace pastor
