#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// A path to a key, or a switch such as `USE_KEYRING=enabled`, would only garble the output.
bool is_worth_hiding(std::string_view value);

/// Takes from a login environment every variable that may hold a secret, but for the agent's own
/// login and `pass_env`, and adds the plan's own. Returns the secret values, kept or not, by name.
StringMap withhold_secrets(StringMap& environment, const Plan& plan);

}  // namespace pastor
