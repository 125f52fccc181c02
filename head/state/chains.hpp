#pragma once

#include "head/state/ledger.hpp"
#include "head/state/submission.hpp"

// Tasks that come after others. A child waits outside the queue until each of its parents has
// passed, and is looked at only when one of them changes.
namespace pastor::chains {

/// Each time that one of them passes, the child is stored anew.
constexpr std::size_t kMostParents = 1000;

/// Checks the parents of a new task, and gives it what it inherits from the one that it starts
/// from. Throws an `Error` if it could never start.
void link(Ledger& ledger, actions::Submission& child);

/// The inheriting part of that, for a parent that may not be stored yet.
void inherit(const Config& config, const Task& parent, actions::Submission& child);

/// Releases, closes or updates each task that waits for one that has changed, and starts reviews.
void advance(Ledger& ledger);

/// Has the children of a task wait for the one that was started afresh in its place.
void follow_retry(Ledger& ledger, TaskId parent, TaskId retry);

/// The finished tasks that others still wait for.
std::vector<TaskId> finished_parents(const Board& board);

}  // namespace pastor::chains
