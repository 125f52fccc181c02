#pragma once

#include "core/api/flock.hpp"
#include "core/api/machine.hpp"
#include "core/api/oversight.hpp"
#include "core/api/permissions.hpp"
#include "core/api/spending.hpp"
#include "core/routing/board.hpp"

// The fleet as users see it.
namespace pastor {

/// A pool has no link of its own, and counts as lost while its engine fails.
Channel shown_channel(const Machine& machine, const MachineState& state);

api::MachineRow machine_view(const Board& board, const Machine& machine, const Load& load);
std::vector<api::MachineRow> machines_view(const Board& board,
                                           const std::optional<std::string>& flock);
/// Of the live tasks.
std::map<std::string, int> state_counts(const Board& board);
api::FlockRow flock_view(const Board& board, const Flock& flock);
api::ProfileRow profile_view(const std::string& name, const Profile& profile);
/// Each provider, and each account that is held.
std::vector<api::AccountRow> accounts_view(const Board& board);
/// Each request that waits for a person.
std::vector<api::OpenApproval> approvals_view(const Board& board);
std::vector<api::OpenApproval> approvals_view(const Task& task);

}  // namespace pastor
