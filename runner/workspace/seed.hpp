#pragma once

#include "core/protocol/plan.hpp"
#include "core/protocol/seed_order.hpp"
#include "runner/workspace/source.hpp"

// A repo's way from the head to a machine: a line of JSON, and a pack. The pack has the default
// branch, the task's commit and their tags, less what the machine has. Nothing else of the repo is
// sent, its config least of all, but for the ignored files that the task is to get.
namespace pastor {

/// On the head, to the standard output. `folder` is for its scratch files.
void send_seed(const fs::path& folder, const SeedOrder& order);

/// On the machine, into the repository at `git_dir`, which it makes if need be.
SourceRepo receive_seed(const fs::path& claims, const std::string& launch, const fs::path& git_dir,
                        const StringMap& environment);

}  // namespace pastor
