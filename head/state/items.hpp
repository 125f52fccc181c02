#pragma once

#include "core/forge/poll.hpp"
#include "core/jobs/item.hpp"
#include "core/jobs/job.hpp"
#include "head/state/submission.hpp"

// How a job's item becomes a task.
namespace pastor {

/// The task that a job makes of an item. Throws an `Error` whose text is why the item is held.
actions::Submission submission_for(const Board& board, const Job& job, const Connector& connector,
                                   const Item& item, TaskId id);

/// The same for an item that has a harmless value in every field that the job uses.
actions::Submission sample_submission(const Board& board, const Job& job,
                                      const Connector& connector);

/// Whether the job could treat a stranger's item differently from a writer's.
bool needs_vetting(const Board& board, const Job& job, const Connector& connector);

/// Makes the item's task, or one for each machine, and records its key, in one transaction.
FanOut take_item(Ledger& ledger, const Job& job, const Connector& connector, const Item& item);

/// A writer's mention, on an issue or a pull request that has no task to go to.
struct Mention {
    std::vector<Comment> comments;
    std::int64_t number = 0;
    std::optional<PullReport> pull;
};

/// Whether a comment can go to the job's tasks, or start one.
bool hears_mentions(const Board& board, const Job& job, const Connector& connector);

/// Whether the job has any use for an issue, or for a pull request, that a writer points it at.
bool is_for_job(const Job& job, bool is_pull);

/// The same as `take_item`, whether or not the job would have taken it. Throws an `Error` whose
/// text is why it is held, before anything has changed.
TaskId take_mentioned_item(Ledger& ledger, const Job& job, const Connector& connector,
                           const Item& item, const Mention& mention);

/// Has the job's next run take the item again. Throws `item_not_found`.
void rearm_item(JobStore& store, const std::string& job, const std::string& key);

/// Fails the job's fanned-out copies that have not started, since newer ones may follow.
void expire_copies(Ledger& ledger, const std::string& job);

}  // namespace pastor
