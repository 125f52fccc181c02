#pragma once

#include "core/forge/push.hpp"
#include "core/jobs/job.hpp"
#include "head/state/ledger.hpp"

// Sending a task's change to a forge, through the outbox.
namespace pastor::delivery {

/// For a task whose last round has just ended: where its change is to go without anyone asking.
std::optional<Destination> due_to(Ledger& ledger, const Task& task);

/// The issue that the task was made for, which its pull request closes.
std::optional<LinkedIssue> issue_of(Store& store, TaskId task);

/// Why a stranger may have steered the task, or one that it builds on.
std::optional<std::string> stranger_behind(Store& store, const Task& task);

/// The same, unless its job has said that this needs nobody to read it.
bool may_be_steered(Ledger& ledger, const Task& task);

/// For a task whose bundle the head has, and whose pending delivery names a destination.
void queue_push(Ledger& ledger, const Task& task);

/// The push that nobody asked for by hand, if it waits for review or has failed.
std::optional<OutboxEntry> stuck_push_of(Ledger& ledger, const Task& task);

/// What the push may do though nobody has read it: all, if a person asked for it or let it go, and
/// else what its job allows today. `job` is null if there is none.
Strings allowed_unread(Ledger& ledger, const OutboxEntry& push, const Job* job);

/// Why the push has to wait for a person, as far as the head can tell without its commits.
std::optional<std::string> reason_to_review(Ledger& ledger, const OutboxEntry& push,
                                            const Job* job);

/// Makes the push wait for `outbox send`. The caller saves it.
void hold_for_review(Ledger& ledger, OutboxEntry& push, const std::string& reason);
/// A person has sent a push that waited. The caller saves it.
void release(Ledger& ledger, OutboxEntry& push);

}  // namespace pastor::delivery
