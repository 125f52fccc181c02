#pragma once

#include <string>

#include "core/base/json_fwd.hpp"

namespace pastor::opencode {

/// A model's entry for the provider that stands for the gateway. OpenCode's catalogue does not
/// cover that provider, and with no limits it never compacts a conversation. An entry of the same
/// name in `users_config`, the user's own `opencode.json`, wins over what is known here.
Json model_entry(const std::string& model, const Json& users_config);

}  // namespace pastor::opencode
