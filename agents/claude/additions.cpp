#include "agents/claude/additions.hpp"

#include "agents/session.hpp"
#include "agents/sessions/mcp.hpp"
#include "core/base/json.hpp"

namespace pastor::claude {

void add_given(const Plan& plan, const RoundContext& context, AgentNeeds& needs) {
    if (const fs::path given = given_in(context.folder); fs::exists(given)) {
        needs.arguments.push_back("--add-dir=" + given.string());
    }
    if (const fs::path plugin = setup_in(context.folder); fs::exists(plugin)) {
        fs::create_directory(plugin / ".claude-plugin");
        write_file(plugin / ".claude-plugin/plugin.json", json_line({{"name", "user"}}));
        if (fs::exists(plugin / "subagents")) {
            fs::rename(plugin / "subagents", plugin / "agents");
        }
        needs.arguments.push_back("--plugin-dir=" + plugin.string());
    }
    if (plan.mcp_servers.empty()) {
        return;
    }
    Json servers;
    for (const auto& [name, server] : plan.mcp_servers) {
        servers[name] = mcp_entry(context, name);
    }
    const fs::path file = context.folder / "mcp.json";
    write_file(file, json_line({{"mcpServers", servers}}));
    needs.arguments.push_back("--mcp-config=" + file.string());
    needs.environment["MCP_TIMEOUT"] = std::to_string(kMcpStartTimeout.count());
    // A call may wait for a person.
    needs.environment["MCP_TOOL_TIMEOUT"] =
        std::to_string(std::chrono::milliseconds(kHookTimeout).count());
}

}  // namespace pastor::claude
