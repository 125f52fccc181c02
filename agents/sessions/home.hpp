#pragma once

#include "agents/adapter.hpp"

// What the adapters share on the machine. An agent gets a folder that is made afresh for each
// round, so that nothing it wrote there steers the next. Links lead to what has to last.
namespace pastor {

/// Makes the round's empty `home` and the task's `conversation`, and asks for both.
AgentNeeds fresh_home(const RoundContext& context);

enum class Access { read, write };

/// Links `place` to one of the user's files, if they have it. A login is never copied, so that
/// refreshing it logs nobody out.
void lend(AgentNeeds& needs, const fs::path& users, const fs::path& place, Access access);

/// Links `place` to the copies of that kind that the round has been given, if there are any.
void link_own_setup(const RoundContext& context, AgentSetup kind, const fs::path& place);

/// The folder that a variable names; else `usual`, below the user's home.
fs::path users_place(const StringMap& environment, const char* variable_name, const char* usual);

/// The host of a model's address; or `usual`, on port 443, if that is empty.
std::vector<HostPort> hosts_of(const std::string& url, const Strings& usual);

/// The task's folder and each above it, up to the root of its repo.
std::vector<fs::path> project_folders(const RoundContext& context);

/// For a file of the repo's that the agent would obey whatever it is told.
[[noreturn]] void refuse_repo_file(const Plan& plan, const fs::path& file, std::string_view effect);

/// The variables by which a provider's own libraries find the gateway; none without one.
StringMap gateway_variables(const Plan& plan, const RoundContext& context);

}  // namespace pastor
