#pragma once

#include <sys/types.h>

#include "runner/keeper/title.hpp"
#include "runner/round/folders.hpp"

namespace pastor {

/// The role in which a keeper starts, and waits for a round.
constexpr const char* kSpareRole = "spare";

struct KeeperProcess {
    pid_t pid = 0;
    /// Takes an `Assignment`, and gives a byte when the keeper can take another. A keeper with no
    /// round ends when this is closed.
    Fd socket;
};

/// Starts a keeper for rounds in that runner's folder.
KeeperProcess spawn_keeper(const fs::path& claims, const StringMap& environment,
                           bool on_head_machine);

/// The same, and gives it this round. Throws if it does not take it.
KeeperProcess start_keeper(const RoundFolder& folder, const Plan& plan,
                           const StringMap& environment, bool on_head_machine);

/// In that process: keeps each round that it is given.
void serve_as_keeper(Title title, bool on_head_machine);

}  // namespace pastor
