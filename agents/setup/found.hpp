#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// The folders of a repo, from the task's own, that `repos_setup` looks in.
Strings repo_setup_folders(const Traits& traits);

std::vector<SetupItem> users_setup(const Adapter& adapter, const StringMap& environment);

/// Without its instructions, which every agent is given in any case.
std::vector<SetupItem> repos_setup(const Traits& traits, const fs::path& folder);

}  // namespace pastor
