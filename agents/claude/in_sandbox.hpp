#pragma once

#include "agents/adapter.hpp"

namespace pastor::claude {

/// Claude's folder is an empty one in memory. The user's own lends it the login, which a
/// `LoginMirror` keeps in step, and their instructions and skills, read-only.
AgentNeeds needs_in_sandbox(const Plan& plan, const RoundContext& context);

/// For a way of logging in that needs more of the machine than a sandbox has by itself.
std::optional<Diagnosis> gap_in_sandbox(const Plan& plan, const RoundContext& context);

}  // namespace pastor::claude
