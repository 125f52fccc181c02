#pragma once

#include "core/tasks/task.hpp"

// Every change of a task's state. These functions touch nothing but the task that they are given.
namespace pastor::lifecycle {

/// Puts the task's next round in the queue.
void queue_next_round(Task& task, Time now);

void place(Task& task, const Machine& machine, const std::string& instance, Shared<Setup> setup);

/// Returns a placed round to the queue. Only for one that its machine is known not to have started.
void take_back(Task& task);

/// Holds a task that awaits a machine until its repo is trusted, or lets it go again.
void hold_for_trust(Task& task, const Strings& machines);
void release_hold(Task& task);

/// Ends a round whose model cannot be used for now, and queues the next.
void park(Task& task, const std::string& why, Time now);

/// The approver leaves a request to a person, and says why.
void pass_to_person(Task& task, const std::string& request, const std::string& note);

/// Its machine has a workspace for it, whose changes have not been collected.
void open_workspace(Task& task, const std::optional<Checkout>& checkout);
/// Takes the name that its machine found free, in place of the default one.
void name_branch(Task& task, const std::string& branch);

/// Applies what the task's machine reported. Text from it is cut to a sane length.
void apply(Task& task, const RoundEvent& event, Time now);

/// Answers the request that it names, else the oldest that waits for a person. Throws if there is
/// none.
Approval answer(Task& task, order::Answer given);

/// The head's own verdict. A round that is placed stays so until its machine confirms the stop.
void finish(Task& task, State state, std::optional<std::string> error, Time now);

}  // namespace pastor::lifecycle
