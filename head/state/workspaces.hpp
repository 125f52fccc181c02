#pragma once

#include "head/state/ledger.hpp"

// What becomes of a task's changes. A request to keep or discard is saved first, and sent to the
// machine now and at every connection until it is done, so neither a crash nor a sleeping machine
// loses it.
namespace pastor::workspaces {

/// These throw an `Error` unless the task is over and has a change. `keep` has it collected again
/// first, and may be repeated in any form. `discard` also removes a kept workspace that has stayed.
void keep(Ledger& ledger, TaskId id, PendingDelivery pending);
void discard(Ledger& ledger, TaskId id);

/// The change is safe elsewhere, so its workspace can go unless it holds other work. False if it
/// was discarded meanwhile, or no longer ends at `tip`.
bool mark_kept(Ledger& ledger, TaskId id, const std::string& as,
               const std::optional<std::string>& tip = {});

/// A client could not keep the change. Nothing happens if it has been decided on meanwhile, or no
/// longer ends at `tip`.
void mark_not_kept(Ledger& ledger, TaskId id, const std::string& why,
                   const std::optional<std::string>& tip);

/// Its push was dropped from the outbox, so it waits for a decision again.
void take_back(Ledger& ledger, TaskId id);

/// Throws an `Error` if the task's workspace is gone for good, or on its way out.
void require_usable(const Task& task);

/// Throws an `Error` if the task's change went with its machine.
void require_change_at_hand(const Board& board, const Task& task);

/// Throws an `Error` if a shell is open in the task's workspace.
void require_no_shell(const Ledger& ledger, TaskId id);

/// For a task whose round or review has just ended. Unless it goes on, this delivers its change if
/// its job asks for that, and asks after a workspace that was never reported.
void on_task_ended(Ledger& ledger, const Task& task);

/// Before another round: if the workspace is gone, has the round's machine make it again. Throws an
/// `Error` if the change went with it. A task with a pull request goes on from what that holds now,
/// and with `merges` begins by merging in its base.
void rebuild_if_gone(Ledger& ledger, const Task& task, bool merges);

/// If the machine has yet to confirm that the workspace is gone, since its answer may be lost.
void ask_again_for_removal(Ledger& ledger, const Task& task);

/// Has the machine send the bundle of the task's change, for another task to start from.
void fetch_bundle(Ledger& ledger, const Task& task);

/// Has the machine of a running task send its diff as it stands.
std::shared_ptr<const LiveDiff> peek(Ledger& ledger, const Task& task);

/// Fetches the change of a pool's finished task. Returns whether any of it is still to come.
bool bring_home(Ledger& ledger, const Task& task);
/// Marks what was only on the task's machine as lost.
void on_machine_gone(Ledger& ledger, const Task& task, const std::string& why);

void on_reply(Ledger& ledger, const std::string& machine, const frame::WorkspaceReply& answer);
/// Asks again for the removals that failed a while ago, as on a full disk.
void on_pong(Ledger& ledger, const std::string& machine);
void on_hello(Ledger& ledger, const std::string& machine, const std::vector<TaskId>& workspaces);

}  // namespace pastor::workspaces
