#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// Takes from a login environment every variable that may hold a secret, but for the agent's own
/// login and `pass_env`, and adds the plan's own. Returns the secret values, kept or not, by name.
StringMap withhold_secrets(StringMap& environment, const Plan& plan);

}  // namespace pastor
