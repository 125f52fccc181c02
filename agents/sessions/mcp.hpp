#pragma once

#include "agents/round_context.hpp"
#include "core/base/json_fwd.hpp"
#include "core/base/time.hpp"

// What the adapters share of giving an agent its MCP servers.
namespace pastor {

/// The runner's role that stands for each of them.
constexpr const char* kMcpRole = "mcp";

/// Long enough for a first `npx`.
constexpr std::chrono::milliseconds kMcpStartTimeout = std::chrono::minutes(3);

/// What the agent is to start for that server.
Strings mcp_command(const RoundContext& context, const std::string& name);

bool is_mcp_command(const Strings& argv);

/// The same as `command` and `args`.
Json mcp_entry(const RoundContext& context, const std::string& name);

/// The keys of the object at `path` in a JSON file, which may have comments, or be absent or
/// broken.
Strings names_in_json_file(const fs::path& file, const Strings& path);

}  // namespace pastor
