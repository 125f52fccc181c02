#pragma once

#include "core/events/type.hpp"
#include "core/tasks/task.hpp"

namespace pastor {

struct TaskInput;

/// What a step asks of the head, in the same transaction.
struct StepEffects {
    /// For the keeper of the task's round.
    std::vector<Order> orders;
    /// To record, in this order.
    std::vector<EventType> events;
    /// Those that have ended or been followed by another, for the task's history.
    std::vector<Round> rounds;
    /// To store before the prompt that its new round has, if that has one.
    std::optional<std::string> prompt;
    /// Whether the task is to wait in the inbox, if this step decides that.
    std::optional<bool> unread;
    /// Nothing has changed but `round.seq`, `round.bytes` and `updated_at`.
    bool only_progress = false;
};

/// The task's state machine, and its only writer. It touches nothing else. Throws an `Error` for an
/// answer to a request that is not open.
StepEffects step(Task& task, const TaskInput& input, Time now);

/// The request that `input::Answer` would answer. Throws an `Error` if there is none.
const Approval& open_request(const Task& task, const std::string& request);

}  // namespace pastor
