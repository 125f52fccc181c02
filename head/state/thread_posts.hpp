#pragma once

#include "head/state/ledger.hpp"

// What the head says on an issue or a pull request, through the outbox. The caller saves the
// thread.
namespace pastor::threads {

/// An event of the thread's task, or of its job if it has none.
void record(Ledger& ledger, const Thread& thread, EventType type, const Json& detail);

/// Why a thread needs a person.
struct Stall {
    /// The same reason has the same key, and is told only once.
    std::string key;
    std::string need;
    /// The comment, if that is not just to repeat `need`, which may hold more than pastor's own
    /// words. Empty for none.
    std::optional<std::string> in_public = {};
};

void stall(Ledger& ledger, Thread& thread, const Stall& why);

/// A comment that says that a person is needed, and why.
std::string call_for_person(const std::string& why);

/// That the task's last round has left the pull request as it was.
Stall stall_after_round(const Task& task);

/// Posts how the round went that the thread has asked for.
void reply(Ledger& ledger, Thread& thread, const Task& task);

/// Posts that the round which the thread has asked for will not be finished.
void say_stopped(Ledger& ledger, const Thread& thread, const std::string& why);

/// Posts the agent's question, if the job's `comment` allows that.
void ask(Ledger& ledger, Thread& thread, const Task& task);

/// For a pull request that has been merged into a branch where "Closes" means nothing to the forge.
void close_issue(Ledger& ledger, const Thread& pull);

}  // namespace pastor::threads
