#pragma once

#include "profiles/adapter.hpp"

namespace pastor::claude {

/// Claude's folder is an empty one in memory. The user's own lends it the login, which is shared so
/// that refreshing it logs nobody out, and their instructions and skills, read-only.
AgentNeeds needs_in_sandbox(const Plan& plan, const Site& site);

}  // namespace pastor::claude
