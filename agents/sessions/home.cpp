#include "agents/sessions/home.hpp"

#include "core/base/error.hpp"
#include "core/base/process.hpp"

namespace pastor {

AgentNeeds fresh_home(const RoundContext& context) {
    make_private_folder(context.home);
    make_private_folder(context.conversation);
    return {
        {},
        {{context.home, context.home, true}, {context.conversation, context.conversation, true}},
        {},
        {},
        kAgentAllowance};
}

void lend(AgentNeeds& needs, const fs::path& users, const fs::path& place, Access access) {
    std::error_code absent;
    if (const fs::path real = fs::canonical(users, absent); !absent) {
        fs::create_directories(place.parent_path());
        fs::create_symlink(real, place);
        needs.mounts.push_back({real, real, access == Access::write});
    }
}

void link_own_setup(const RoundContext& context, AgentSetup kind, const fs::path& place) {
    if (const fs::path given = setup_in(context.folder) / name_of(kind); fs::exists(given)) {
        fs::create_directories(place);  // The agent may want to add its own.
        for (const auto& entry : fs::directory_iterator(given)) {
            if (const fs::path own = place / entry.path().filename(); entry.is_directory()) {
                fs::create_directory_symlink(entry, own);
            } else {
                fs::copy_file(entry, own);
            }
        }
    }
}

fs::path users_place(const StringMap& environment, const char* variable_name, const char* usual) {
    const fs::path named = variable(environment, variable_name);
    return named.empty() ? fs::path(variable(environment, "HOME")) / usual : named;
}

std::vector<HostPort> hosts_of(const std::string& url, const Strings& usual) {
    std::vector<HostPort> hosts;
    const auto slashes = url.find("//");
    const std::string rest = slashes != std::string::npos ? url.substr(slashes + 2) : url;
    if (const auto host = HostPort::parse(rest.substr(0, rest.find('/')))) {
        hosts.push_back({host->host, host->port.value_or(url.starts_with("https") ? 443 : 80)});
    }
    for (const auto& host : url.empty() ? usual : Strings{}) {
        hosts.push_back({host, 443});
    }
    return hosts;
}

std::vector<fs::path> project_folders(const RoundContext& context) {
    std::vector<fs::path> folders{fs::canonical(context.workdir)};
    const fs::path home = fs::weakly_canonical(variable(context.environment, "HOME"));
    for (std::error_code ignored; !fs::exists(folders.back() / ".git", ignored);) {
        if (!folders.back().has_relative_path() || folders.back().parent_path() == home) {
            return {folders.front()};
        }
        folders.push_back(folders.back().parent_path());
    }
    return folders;
}

void refuse_repo_file(const Plan& plan, const fs::path& file, std::string_view effect) {
    throw Error("repo_config",
                "{} {}, and {} has no way to leave it out; remove it, or use another agent",
                file.string(), effect, plan.kind);
}

StringMap gateway_variables(const Plan& plan, const RoundContext& context) {
    if (!plan.api) {
        return {};
    }
    switch (*plan.api) {
        case ModelApi::anthropic:
            return {{"ANTHROPIC_BASE_URL", context.gateway}, {"ANTHROPIC_API_KEY", plan.token}};
        case ModelApi::openai:
            return {{"OPENAI_BASE_URL", context.gateway + "/v1"}, {"OPENAI_API_KEY", plan.token}};
        default:
            return {{"GOOGLE_GEMINI_BASE_URL", context.gateway}, {"GEMINI_API_KEY", plan.token}};
    }
}

}  // namespace pastor
