#pragma once

#include "runner/workspace/source.hpp"

namespace pastor {

// A repo's way from the head to a pool's machine: a line of JSON, and a pack. The pack has the
// default branch, the task's ref and their tags, and nothing else of the repo, its config least of
// all.

/// On the head, to the standard output. `folder` is the machine's own there.
void send_seed(const fs::path& folder, const std::string& repo,
               const std::optional<std::string>& ref);

/// On the machine, into a new repository at `git_dir`.
SourceRepo receive_seed(const fs::path& claims, const std::string& launch, const fs::path& git_dir,
                        const StringMap& environment);

}  // namespace pastor
