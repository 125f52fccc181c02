#pragma once

#include "agents/round_context.hpp"
#include "core/protocol/plan.hpp"

namespace pastor::claude {

/// Adds what gives Claude the round's MCP servers, its attachments, and the user's skills and
/// subagents. It takes those as a plugin, since that loads with no settings.
void add_given(const Plan& plan, const RoundContext& context, AgentNeeds& needs);

}  // namespace pastor::claude
