#pragma once

#include "runner/folders.hpp"

namespace pastor {

/// The descriptor on which a keeper inherits its listening socket.
constexpr int kKeeperSocket = 3;

/// Runs one claimed round to its end, whatever becomes of the link and the head.
void keep(const RoundFolder& folder, bool on_head_machine);

/// Starts the keeper of a round that has just been claimed, and makes that claim durable.
pid_t start_keeper(const RoundFolder& folder, const StringMap& environment, bool on_head_machine);

}  // namespace pastor
