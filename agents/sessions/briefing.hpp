#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// What an agent is told with each round's prompt: where it works, what it may do there, and what
/// becomes of its work. It only informs; nothing is enforced by it.
std::string briefing_for(const Plan& plan, const RoundContext& context);

/// Follows each prompt, unless `summary = "off"`.
std::string summary_request(const Plan& plan);

}  // namespace pastor
