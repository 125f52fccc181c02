#include "profiles/claude/in_sandbox.hpp"

#include "core/base/process.hpp"
#include "profiles/claude/settings.hpp"

namespace pastor::claude {
namespace {

constexpr const char* kOwnFolder = "/run/claude";
/// Claude takes about 150 MB and 20 threads, and more as its conversation grows.
constexpr AgentNeeds::Allowance kAllowance{std::int64_t{1} << 30U, 64};

std::vector<HostPort> model_hosts(const StringMap& environment) {
    StringMap variables = variables_in_settings(environment);
    variables.insert(environment.begin(), environment.end());
    const std::string url = variable(variables, "ANTHROPIC_BASE_URL");
    if (url.empty()) {
        return {{"api.anthropic.com", 443},
                {"platform.claude.com", 443}};  // The second refreshes a login.
    }
    const std::string rest = url.substr(std::min(url.find("//") + 2, url.size()));
    const auto host = HostPort::parse(rest.substr(0, rest.find('/')));
    if (!host) {
        return {};
    }
    return {{host->host, host->port.value_or(url.starts_with("https") ? 443 : 80)}};
}

}  // namespace

AgentNeeds needs_in_sandbox(const StringMap& environment, const fs::path& conversation) {
    const fs::path own = kOwnFolder;
    const fs::path users = users_folder(environment);
    make_private_folder(conversation);
    AgentNeeds needs{
        {kOwnFolder},
        {{conversation, own / "projects", true}},
        {{"CLAUDE_CONFIG_DIR", kOwnFolder}, {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"}},
        model_hosts(environment),
        kAllowance};
    for (const std::string name : {".credentials.json", "CLAUDE.md", "skills"}) {
        if (fs::exists(users / name)) {
            needs.mounts.push_back(
                {fs::canonical(users / name), own / name, name == ".credentials.json"});
        }
    }
    return needs;
}

}  // namespace pastor::claude
