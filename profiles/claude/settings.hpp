#pragma once

#include "profiles/adapter.hpp"

namespace pastor::claude {

constexpr const char* kSettingsFile = "settings.json";

/// Writes the round's settings file. It carries over, from the settings that Claude is told not
/// to load, only the user's way of logging in and every deny, the repository's included.
void write_settings(const Plan& plan, const Site& site);

}  // namespace pastor::claude
