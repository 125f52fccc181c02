#pragma once

#include "agents/setup/found.hpp"

namespace pastor {

/// Gives a round what its `agent_setup` asks for, and expands its slash command. `repos` has the
/// files of the repo's default branch, if the task may have them. Returns at most one warning,
/// which names all that the agent goes without.
///
/// The agent gets copies, without the keys by which a file could grant a permission or run a
/// program.
Strings load_own_setup(const Plan& plan, RoundContext& context,
                       const std::optional<fs::path>& repos);

}  // namespace pastor
