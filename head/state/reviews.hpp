#pragma once

#include "head/state/ledger.hpp"

// A second opinion. The reviewer is a task of its own, since it has its own agent, account and
// machine. The task under review is its author.
namespace pastor::reviews {

/// Throws an `Error` if the author's reviewer could not run.
void require_possible(const Board& board, const Task& author);

/// For an author that awaits its review: starts the reviewer, or takes its verdict once it has
/// ended.
void advance(Ledger& ledger, const Task& author);

/// Closes the reviewer that the task waits for, if there is one.
void call_off(Ledger& ledger, const Task& author);

}  // namespace pastor::reviews
