#pragma once

#include "agents/adapter.hpp"

namespace pastor::claude {

/// Speaks Claude's stream-json protocol for one round.
std::unique_ptr<Session> open_session(const Plan& plan, const RoundContext& context,
                                      SessionHost& host, Strings login_commands);

std::unique_ptr<Session> open_interactive_session(const Plan& plan, const RoundContext& context,
                                                  SessionHost& host, Strings login_commands);

}  // namespace pastor::claude
