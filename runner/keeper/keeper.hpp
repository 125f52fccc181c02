#pragma once

#include "runner/round/folders.hpp"

namespace pastor {

/// The descriptor on which a keeper inherits its listening socket.
constexpr int kKeeperSocket = 3;

/// Runs one claimed round to its end, whatever becomes of the link and the head.
void run_keeper(const RoundFolder& folder, bool on_head_machine);

}  // namespace pastor
