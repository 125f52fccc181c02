#pragma once

#include "core/routing/router.hpp"

namespace pastor {

// The order in which waiting tasks are served: by priority after ageing, and then by id.

struct Routed {
    TaskId task;
    /// Its priority after ageing.
    Priority level;
    Verdict verdict;
};

/// `news` leaves out each task that is to go on waiting as it does, and takes no time for those.
enum class Extent { news, all };

/// What to do with the tasks that await a machine, in the order of the queue.
std::vector<Routed> route(const Board& board, Time now, Extent extent);

/// From 1. Nothing for a task that is not in the queue, or is held there for trust.
std::optional<std::int64_t> position_in_queue(const Board& board, const Task& task, Time now);

/// Whether the verdict would change anything about the task.
bool is_news(const Task& task, const Verdict& verdict);

}  // namespace pastor
