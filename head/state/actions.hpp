#pragma once

#include "head/state/ledger.hpp"

// What people ask of tasks. Each function checks first and throws an `Error`, then changes.
namespace pastor::actions {

/// A new task with the request and first prompt of a failed or stale one.
TaskId retry(Ledger& ledger, TaskId id, const std::string& by);

/// A new round, once the current one is over; but a command or an open interface gets it as input.
void send(Ledger& ledger, TaskId id, const std::string& text);

/// The same, but the current round is stopped, and this comes before any follow-up that waits.
void send_now(Ledger& ledger, TaskId id, const std::string& text);

/// Goes on with the conversation in the agent's own interface, at once.
void take_over(Ledger& ledger, TaskId id);
/// Types `text` as it is, and then presses the keys that are named.
void press(Ledger& ledger, TaskId id, const std::string& text, const Strings& keys);

/// Each of the `limits` that is given counts from now. A `waiting` task is tried at once.
void resume(Ledger& ledger, TaskId id, std::optional<Seconds> timeout, const Limits& limits = {});

/// Answers the request that it names; else the oldest.
void answer(Ledger& ledger, TaskId id, order::Answer answer, const std::string& by);

/// Marks a task done and stops it; of a finished one, replaces the summary.
void mark_done(Ledger& ledger, TaskId id, const std::optional<std::string>& summary,
               Summary::Source source, const std::string& title = {});

void close(Ledger& ledger, TaskId id, const std::optional<std::string>& why = {});

void set_priority(Ledger& ledger, TaskId id, Priority priority);

/// For a task that waits for trust.
void run_in_sandbox(Ledger& ledger, TaskId id);

// These change nothing, and throw what the action would.

void require_can_retry(const Task& task);
/// Apart from its limits, which the action can raise.
void require_can_resume(Ledger& ledger, const Task& task);
void require_can_send(Ledger& ledger, const Task& task);
/// Returns the setup that it would have.
Shared<Setup> require_can_sandbox(const Board& board, Task task);

}  // namespace pastor::actions
