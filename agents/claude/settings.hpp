#pragma once

#include "agents/adapter.hpp"

namespace pastor::claude {

constexpr const char* kSettingsFile = "settings.json";

/// Writes the round's settings file. It carries over, from the settings that Claude is told not
/// to load, only the user's way of logging in and every deny, the repository's included.
/// Returns the commands that Claude runs for its login.
Strings write_settings(const Plan& plan, const RoundContext& context);

/// In a sandbox CLAUDE_CONFIG_DIR is the round's own, and this keeps the user's value.
constexpr const char* kUsersFolderVariable = "PASTOR_USERS_CLAUDE";

/// The user's CLAUDE_CONFIG_DIR; empty if they have not set it.
std::string chosen_folder(const StringMap& environment);
fs::path users_folder(const StringMap& environment);
/// Their `.claude.json`, which is in that folder only if they have chosen it.
fs::path users_state_file(const StringMap& environment);

/// Null for a file that is too large, is being written, or is broken. Claude ignores a broken one
/// too.
Json read_json(const fs::path& file, std::size_t limit);

/// Whether the user's settings name a command that gives Claude its key.
bool has_login_command(const StringMap& environment);

/// The variables that lead Claude to the gateway, and to no login of the machine's.
StringMap gateway_settings(const Plan& plan, const RoundContext& context);

/// The `env` of the user's settings.
StringMap variables_in_settings(const StringMap& environment);

}  // namespace pastor::claude
