#pragma once

#include "head/state/ledger.hpp"

// What becomes of a task's changes. A request to keep or discard is saved first, and sent to the
// machine now and at every connection until it is done, so neither a crash nor a sleeping machine
// loses it.
namespace pastor::workspaces {

/// These throw an `Error` unless the task is over and has a workspace that waits for a decision.
/// `keep` has it collected again first. `discard` also removes a kept one that has stayed.
void keep(Ledger& ledger, TaskId id, PendingDelivery pending);
void discard(Ledger& ledger, TaskId id);

/// The change is safe elsewhere, so its workspace can go unless it holds other work. False if it
/// was discarded meanwhile.
bool mark_kept(Ledger& ledger, TaskId id, const std::string& as);

/// Its push was dropped from the outbox, so it waits for a decision again.
void take_back(Ledger& ledger, TaskId id);

/// Throws an `Error` if the task's workspace is gone for good, or on its way out.
void require_usable(const Task& task);

/// Throws an `Error` if a shell is open in the task's workspace.
void require_no_shell(const Ledger& ledger, TaskId id);

/// For a task whose last round has just ended: delivers its change, if its job asks for that.
void deliver_if_asked(Ledger& ledger, const Task& task);

/// For a task whose last round has just ended: asks after a workspace that was never reported.
void look_for_leftovers(Ledger& ledger, const Task& task);

/// Fetches the change of a pool's finished task. Returns whether any of it is still to come.
bool bring_home(Ledger& ledger, const Task& task);
/// Marks what was only on the task's machine as lost.
void on_machine_gone(Ledger& ledger, const Task& task, const std::string& why);

void on_reply(Ledger& ledger, const std::string& machine, const frame::WorkspaceReply& answer);
void on_hello(Ledger& ledger, const std::string& machine, const std::vector<TaskId>& workspaces);

}  // namespace pastor::workspaces
