#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// A warning for each file that defines a subagent and does not list its tools.
Strings subagent_warnings(const Plan& plan, const RoundContext& context);

}  // namespace pastor
