#pragma once

#include "core/routing/board.hpp"

// Machines, flocks and profiles as users see them. Fields may be added, and never changed.
namespace pastor {

/// A pool has no link of its own, and counts as lost while its engine fails.
Channel shown_channel(const Machine& machine, const MachineState& state);

Json machine_view(const Board& board, const Machine& machine, const Load& load);
Json machines_view(const Board& board, const std::optional<std::string>& flock);
/// Of the live tasks.
std::map<std::string, int> state_counts(const Board& board);
Json flock_view(const Board& board, const Flock& flock);
Json profile_view(const std::string& name, const Profile& profile);

}  // namespace pastor
