#pragma once

#include "head/state/ledger.hpp"

// Giving a task another round, whether a person, a forge or the head asks for it.
namespace pastor::later_rounds {

/// Stores the prompt of a round after those that the task has.
void add_prompt(Ledger& ledger, TaskId id, const std::string& prompt);
/// The same for the next round, before any follow-up that waits.
void insert_prompt(Ledger& ledger, const Task& task, std::string prompt);
/// Stores the prompt of a next round that takes up an interrupted one.
void add_continuation(Ledger& ledger, const Task& task);

/// Sees that the next round has a workspace. Throws now what the router would refuse later, so that
/// no round is queued in vain.
void prepare(Ledger& ledger, const Task& task, bool merges = false);

/// Queues the next round of a task that is over or has asked a question. Its prompt is stored
/// already.
void reopen(Ledger& ledger, const Task& task, RoundCause cause);
/// Changes nothing, and throws what `reopen` would.
void require_can_reopen(Ledger& ledger, const Task& task);

/// The same as `reopen` with this prompt, for a round that a forge has asked for. With `merges`,
/// its workspace begins by merging in the base of its pull request.
void go_on(Ledger& ledger, const Task& task, const std::string& prompt, RoundCause cause,
           bool merges);

}  // namespace pastor::later_rounds
