#pragma once

#include "agents/adapter.hpp"

namespace pastor::codex {

/// Links the round's `auth.json` to the user's.
///
/// Codex follows that link, and refreshes a login by a rename beside the real file. A task that may
/// write there could plant config too. So for a walled round the file moves to a folder of its own,
/// and a link stays in its place. A refresh that could not be stored would log the user out.
void share_login(AgentNeeds& needs, const fs::path& users, const Plan& plan,
                 const RoundContext& context);

}  // namespace pastor::codex
