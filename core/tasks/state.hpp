#pragma once

#include <array>

namespace pastor {

/// A task's state as users see it. It is a function of the task's `Status`.
enum class State { queued, starting, running, blocked, waiting, done, failed, stale, closed };
constexpr auto names(State) {
    return std::array{"queued", "starting", "running", "blocked", "waiting",
                      "done",   "failed",   "stale",   "closed"};
}

/// What a blocked task waits for.
enum class Block { trust, approval, question, input };
constexpr auto names(Block) { return std::array{"trust", "approval", "question", "input"}; }

/// The states that a task can finish in.
enum class EndState { done, failed, stale, closed };
constexpr auto names(EndState) { return std::array{"done", "failed", "stale", "closed"}; }

}  // namespace pastor
