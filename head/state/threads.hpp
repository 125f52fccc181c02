#pragma once

#include "core/forge/push.hpp"
#include "head/state/ledger.hpp"

// Ties issues and pull requests to their tasks, from when a task is made until its pull request is
// merged. What starts a round is in following.hpp.
namespace pastor::threads {

// In thread_links.cpp.

/// For a new task: its job's item, and a pull request that it adopts. Throws an `Error` if that has
/// ended, or if another task follows it.
void link(Ledger& ledger, const Task& task, const std::optional<Source>& source);

/// For an issue or a pull request whose task an earlier release made, which kept no threads.
/// Nothing if there is none. An issue's is looked for only among those of `job`.
std::optional<Thread> link_earlier(Ledger& ledger, const std::string& job, const ForgeRepo& repo,
                                   const ThreadReport& report);

/// The task's change is in this pull request, or beside it.
void on_pushed(Ledger& ledger, const OutboxEntry& push, const PushedPull& pushed);

/// After that, and once its change counts as kept: a followed pull request is still for a person to
/// read.
void keep_in_inbox(Ledger& ledger, const OutboxEntry& push);

// In thread_ends.cpp.

/// The forge says that it is merged or closed. This stops its task, if that was following it.
void on_closed(Ledger& ledger, Thread thread, const ThreadReport& report);

/// Takes the next step towards removing the workspace of a thread that `frees_workspace`. Nothing
/// is lost, since the head gets the change first. The caller saves the thread.
void free_workspace(Ledger& ledger, Thread& thread);

/// Whether it has work that is neither in its pull request nor on any other branch.
bool has_unpushed_work(const Task& task);

/// A task that adopts a pull request starts from what that holds by then, which no poll may have
/// seen.
bool began_after_unseen_push(const Task& task, const OwnPull& pull);

// In threads.cpp.

/// Takes the settings that the thread's job has now.
void refresh(Ledger& ledger, Thread& thread);

/// Does what the task's state calls for: posts its question or its reply, or frees its workspace.
void catch_up(Ledger& ledger, TaskId id);

/// The pull request that the task pushes to, if that is open.
std::optional<Thread> open_pull_of(Ledger& ledger, TaskId id);

/// Whether the task can be given another round at all.
bool can_go_on(const Task& task);

/// Whether a mention in that thread is for this task, and not for a new one.
bool takes_comments(Ledger& ledger, const Thread& thread, const Task& task);

/// Whether its round is over, and its change has gone as far as it will without a person.
bool is_at_rest(const Task& task);

/// Whether the closing of the task's item would stop anything.
bool awaits_close(Ledger& ledger, const Thread& item, const Task& task);

/// Whether the result of the task's round is to be posted on its pull request, and nowhere else.
bool replies_on_pull(Ledger& ledger, TaskId id);

/// For a task whose workspace is gone: what its pull request holds now, with the bundle set aside
/// for it. Nothing if the head does not have that. With `merges`, the base is to be merged in.
std::optional<Change> start_from_pull(Ledger& ledger, const Task& task, bool merges);

}  // namespace pastor::threads
