#pragma once

#include "core/forge/work.hpp"
#include "head/state/items.hpp"

// What a look at an issue or a pull request leads to: a round, a new task, or word that it needs a
// person. Nothing else starts a round for a forge, and each is counted, so every loop ends.
namespace pastor::following {

/// Makes a task for an item that a writer has asked for. Nothing if there is no room for one just
/// now. Throws an `Error` whose text is why the item is held.
using StartTask = std::function<std::optional<TaskId>(const Item&, const Mention&)>;

/// What a mention leads to that no task is there to take.
struct Starting {
    /// Empty if no task may be made.
    StartTask start;
    /// It waits for a later look.
    bool is_deferred = false;
};

/// `thread` has been brought up to date with the report, and is saved. Returns whether its own task
/// got a round.
bool react(Ledger& ledger, Thread thread, const ThreadReport& report, const Starting& starting);

/// What a person can change about it.
struct Directions {
    bool stop = false;
    std::optional<int> rounds;
    std::optional<Seconds> delay;
};

/// Follows the task's pull request, if it is not followed. Throws an `Error` if it cannot be.
void direct(Ledger& ledger, const Task& task, const Directions& directions);

/// Throws an `Error` unless the task's agent can be given more rounds.
void require_can_follow(const Task& task);

}  // namespace pastor::following
