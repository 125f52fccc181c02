#include "agents/sessions/home.hpp"

#include <fcntl.h>

#include "core/base/error.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostWarnings = 10;

bool lists_its_tools(const fs::path& file) {
    const std::string text =
        read_some(Fd(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)).get());
    const std::string front_matter = text.substr(0, text.find("\n---", 3));
    return front_matter.find("\ntools:") != std::string::npos ||
           front_matter.find("\npermission:") != std::string::npos;
}

}  // namespace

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
    const std::string rest = url.substr(std::min(url.find("//") + 2, url.size()));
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

Strings subagent_warnings(const Plan& plan, const RoundContext& context) {
    Strings warnings;
    for (const fs::path& root :
         {context.workdir, fs::path(variable(context.environment, "HOME"))}) {
        for (const auto& folder : adapter_for(plan.kind).traits.subagent_folders) {
            std::error_code absent;
            for (const auto& entry : fs::directory_iterator(root / folder, absent)) {
                if (warnings.size() < kMostWarnings && entry.path().extension() == ".md" &&
                    entry.is_regular_file(absent) && !lists_its_tools(entry)) {
                    warnings.push_back(
                        fmt::format("the subagent in {} lists no tools, so it may use all of its "
                                    "parent's; add a line `tools:`",
                                    entry.path().string()));
                }
            }
        }
    }
    return warnings;
}

}  // namespace pastor
