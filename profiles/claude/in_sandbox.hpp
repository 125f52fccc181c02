#pragma once

#include "profiles/adapter.hpp"

namespace pastor::claude {

/// Claude's folder is an empty one in memory. The user's own lends it the login, which is shared so
/// that refreshing it logs nobody out, and their instructions and skills, read-only.
AgentNeeds needs_in_sandbox(const StringMap& environment, const fs::path& conversation);

}  // namespace pastor::claude
