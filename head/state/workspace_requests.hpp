#pragma once

#include "head/state/ledger.hpp"

// What the head asks a machine to do with a workspace, and what it waits for. For the sources of
// workspaces.hpp.
namespace pastor::workspaces {

using Action = frame::WorkspaceRequest::Action;

/// With as much of a plan as tells the machine what to redact, and how much memory it may use.
frame::WorkspaceRequest request_to_read(const Config& config, const Task& task, Action action);

/// For the next piece of it.
void ask_for_bundle(Ledger& ledger, const Task& task);
void ask_for_removal(Ledger& ledger, const Task& task);

/// Takes the next step towards the task's pending delivery, or with none towards its bundle.
void pursue(Ledger& ledger, const Task& task);
/// Records why the change could not be kept.
void give_up(Ledger& ledger, const Task& task, const std::string& why);

/// Whether its bundle is still to come, for another task or because its machine will not last.
bool awaits_bundle(const Task& task);

/// As when its keeper died, or its disk was full, before the start could be reported.
bool may_have_unknown_workspace(const Task& task);

/// What the head is waiting for the machine to do with the workspace.
std::optional<Action> awaited_action(const Task& task);

}  // namespace pastor::workspaces
