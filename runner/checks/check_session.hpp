#pragma once

#include "agents/round_context.hpp"
#include "agents/session.hpp"

namespace pastor {

/// Follows a `check_script`, and reports how each of its commands ends.
std::unique_ptr<Session> open_check_session(const CheckRun& run, const RoundContext& context,
                                            SessionHost& host);

}  // namespace pastor
