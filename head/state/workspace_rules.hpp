#pragma once

#include "head/state/ledger.hpp"

// When a task's change may be kept or discarded. Nothing here changes anything.
namespace pastor::workspaces {

/// These throw an `Error` that says why not.
void require_can_keep(const Ledger& ledger, const Task& task, const PendingDelivery& pending);
void require_can_discard(const Ledger& ledger, const Task& task);

/// Whether it is kept only `with_untracked`.
bool has_many_untracked(const Workspace& workspace);

/// Why the change, as it was last collected, cannot be kept in that way.
std::optional<std::string> objection_to(const Task& task, const PendingDelivery& pending);

}  // namespace pastor::workspaces
