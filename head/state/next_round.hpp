#pragma once

#include <variant>

#include "core/forge/work.hpp"
#include "head/state/thread_posts.hpp"

// Decides whether a thread's task gets another round. It changes nothing.
namespace pastor::following {

/// There is nothing to do, or not yet.
struct Wait {};

/// The task is at rest, or has asked a question. `report` is of the look that has just been made.
std::variant<Wait, threads::Stall, Work> next_round(const Thread& thread,
                                                    const ThreadReport& report, const Task& task,
                                                    Time now);

}  // namespace pastor::following
