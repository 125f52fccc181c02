#pragma once

#include "head/state/ledger.hpp"

namespace pastor::leases {

// When a pool's machines are made, given to tasks and destroyed. These only change records:
// `Drivers` does what the records ask for, once they are on disk.

/// Whether the task's machine still exists, as a fixed one always does.
bool has_machine(const Board& board, const Task& task);
/// Throws an `Error` if it does not, for what needs the workspace itself.
void require_machine(const Board& board, const Task& task);

/// Condemns the spare machines that the config would no longer make, before any gets a task.
void retire_outdated(Ledger& ledger);
/// For a task that has just been placed. From now on its machine serves no other, but for its
/// helpers.
void assign(Ledger& ledger, const Task& task);
/// Condemns each machine whose task is over, once the head has all that it left.
void release_used(Ledger& ledger);
/// Asks for machines, or condemns spare ones, so that each pool has as many as it has `orders`, and
/// its warm ones.
void restock(Ledger& ledger, const std::map<std::string, int>& orders);

/// Whatever was being made when the last head ended may be half made, and has had no task.
void on_head_start(Ledger& ledger);
void on_created(Ledger& ledger, const std::string& name, const std::optional<std::string>& failure);
void on_destroyed(Ledger& ledger, const std::string& name,
                  const std::optional<std::string>& failure);

/// These ignore a link that leads to no pool's machine.
void on_frame(Ledger& ledger, const std::string& link, const MachineFrame& frame);
void on_link_down(Ledger& ledger, const std::string& link, const std::string& why);

/// Gives a machine up, and fails its task.
void condemn(Ledger& ledger, Lease lease, const std::string& why);

}  // namespace pastor::leases
