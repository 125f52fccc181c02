#include "agents/claude/in_sandbox.hpp"

#include "agents/claude/login.hpp"
#include "agents/claude/settings.hpp"
#include "agents/sessions/home.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"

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

/// Each file is the round's own, so that nothing else in the user's can be read or changed.
void lend_login(AgentNeeds& needs, const RoundContext& context) {
    const auto lend_as = [&](const char* name, const std::string& text) {
        make_private_folder(context.home);
        write_file(context.home / name, text);
        needs.mounts.push_back({context.home / name, fs::path(kOwnFolder) / name, true});
    };
    if (const auto text =
            read_file(users_folder(context.environment) / kCredentialsFile, 1 << 20)) {
        lend_as(kCredentialsFile, *text);
    }
    if (const std::string key = console_key(context.environment); !key.empty()) {
        lend_as(".claude.json", json_line({{"primaryApiKey", key}}));
    }
}

}  // namespace

AgentNeeds needs_in_sandbox(const Plan& plan, const RoundContext& context) {
    const fs::path own = kOwnFolder;
    const fs::path users = users_folder(context.environment);
    make_private_folder(context.conversation);
    AgentNeeds needs{{kOwnFolder},
                     {{context.conversation, own / "projects", true}},
                     {{"CLAUDE_CONFIG_DIR", kOwnFolder},
                      {kUsersFolderVariable, chosen_folder(context.environment)},
                      {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"}},
                     plan.api ? std::vector<HostPort>{} : model_hosts(context.environment),
                     kAgentAllowance};
    for (const char* name : {"CLAUDE.md", "skills"}) {
        if (fs::exists(users / name)) {
            needs.mounts.push_back({fs::canonical(users / name), own / name});
        }
    }
    if (!plan.api) {
        lend_login(needs, context);
    }
    return needs;
}

std::optional<Diagnosis> gap_in_sandbox(const Plan& plan, const RoundContext& context) {
    const Sandbox& sandbox = plan.containment.sandbox;
    StringMap variables = variables_in_settings(context.environment);
    variables.insert(context.environment.begin(), context.environment.end());
    for (const char* cloud : {"BEDROCK", "VERTEX", "FOUNDRY"}) {
        if (const std::string name = fmt::format("CLAUDE_CODE_USE_{}", cloud);
            !variable(variables, name).empty() && sandbox.network.empty()) {
            return Diagnosis{
                fmt::format("with {} it needs hosts that its sandbox cannot reach", name),
                "name them in sandbox.network, and any file of credentials in sandbox.read_only"};
        }
    }
    if (has_login_command(context.environment) && sandbox.read_only.empty()) {
        return Diagnosis{
            "the command that gives its key runs inside the sandbox, without your files",
            "name what it needs in sandbox.read_only, or give the agent a provider"};
    }
    return std::nullopt;
}

}  // namespace pastor::claude
