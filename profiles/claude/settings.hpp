#pragma once

#include "profiles/adapter.hpp"

namespace pastor::claude {

constexpr const char* kSettingsFile = "settings.json";

/// Writes the round's settings file. It carries over, from the settings that Claude is told not
/// to load, only the user's way of logging in and every deny, the repository's included.
/// Returns the commands that Claude runs for its login.
Strings write_settings(const Plan& plan, const Site& site);

fs::path users_folder(const StringMap& environment);

/// The variables that lead Claude to the gateway, and to no login of the machine's.
StringMap gateway_settings(const Plan& plan, const Site& site);

/// The `env` of the user's settings.
StringMap variables_in_settings(const StringMap& environment);

}  // namespace pastor::claude
