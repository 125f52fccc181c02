#include "profiles/claude/in_sandbox.hpp"

#include "core/base/process.hpp"
#include "profiles/claude/settings.hpp"
#include "profiles/sessions/home.hpp"

namespace pastor::claude {
namespace {

constexpr const char* kOwnFolder = "/run/claude";
std::vector<HostPort> model_hosts(const StringMap& environment) {
    StringMap variables = variables_in_settings(environment);
    variables.insert(environment.begin(), environment.end());
    // The second refreshes a login.
    return hosts_of(variable(variables, "ANTHROPIC_BASE_URL"),
                    {"api.anthropic.com", "platform.claude.com"});
}

}  // namespace

AgentNeeds needs_in_sandbox(const Plan& plan, const Site& site) {
    const fs::path own = kOwnFolder;
    const fs::path users = users_folder(site.environment);
    make_private_folder(site.conversation);
    AgentNeeds needs{
        {kOwnFolder},
        {{site.conversation, own / "projects", true}},
        {{"CLAUDE_CONFIG_DIR", kOwnFolder}, {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"}},
        plan.api ? std::vector<HostPort>{} : model_hosts(site.environment),
        kAgentAllowance};
    for (const std::string name : {".credentials.json", "CLAUDE.md", "skills"}) {
        if (fs::exists(users / name) && (!plan.api || name != ".credentials.json")) {
            needs.mounts.push_back(
                {fs::canonical(users / name), own / name, name == ".credentials.json"});
        }
    }
    return needs;
}

}  // namespace pastor::claude
