#include "runner/link/repo_orders.hpp"

#include <unistd.h>

#include "core/base/random.hpp"
#include "core/base/redact.hpp"
#include "core/repos/proposal.hpp"
#include "runner/prepare/cache.hpp"
#include "runner/round/linux.hpp"
#include "runner/round/login.hpp"
#include "runner/sandbox/resolver.hpp"
#include "runner/sandbox/toolchains.hpp"
#include "runner/sandbox/tunnel.hpp"
#include "runner/workspace/source.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostListedCaches = 1000;

/// A sandbox has none of the user's settings, so these have to come as variables.
struct RegistrySetting {
    const char* tool;
    const char* variable;
    /// Prints it, if the variable is not set.
    Strings command = {};
};

std::vector<RegistrySetting> registry_settings() {
    return {{"node", "npm_config_registry", {"npm", "config", "get", "registry"}},
            {"node", "COREPACK_NPM_REGISTRY"},
            {"node", "YARN_NPM_REGISTRY_SERVER"},
            {"node", "NODE_EXTRA_CA_CERTS"},
            {"pip", "PIP_INDEX_URL", {"python3", "-m", "pip", "config", "get", "global.index-url"}},
            {"pip",
             "PIP_EXTRA_INDEX_URL",
             {"python3", "-m", "pip", "config", "get", "global.extra-index-url"}},
            {"pip", "PIP_CERT", {"python3", "-m", "pip", "config", "get", "global.cert"}},
            {"uv", "UV_DEFAULT_INDEX"},
            {"uv", "UV_INDEX_URL"},
            {"uv", "SSL_CERT_FILE"},
            {"go", "GOPROXY", {"go", "env", "GOPROXY"}},
            {"go", "GOSUMDB"},
            {"go", "GOFLAGS"},
            {"cargo", "CARGO_HTTP_CAINFO"}};
}

std::map<std::string, StringMap> registries_of(const StringMap& login) {
    std::map<std::string, StringMap> found;
    for (const RegistrySetting& setting : registry_settings()) {
        std::string value = variable(login, setting.variable);
        if (value.empty() && !setting.command.empty()) {
            Strings command = setting.command;
            command[0] = find_program(command[0], variable(login, "PATH")).value_or("");
            const Captured said =
                command[0].empty()
                    ? Captured{}
                    : capture_apart({command, login, variable(login, "HOME")}, Seconds(20));
            value = said.succeeded ? first_line(said.output) : "";
        }
        if (!value.empty()) {
            found[setting.tool][setting.variable] =
                has_url_password(value) ? "" : clip(value, 1000);
        }
    }
    return found;
}

std::vector<HiddenTool> hidden_from_sandbox(const RepoOrder& order, const StringMap& login,
                                            const fs::path& folder) {
    const fs::path links = fs::temp_directory_path() / ("pastor-" + random_hex(12));
    Box box;
    box.environment["PATH"] =
        own_executable().parent_path().string() + ":" + variable(login, "PATH");
    grant_toolchains(box, order.toolchains, variable(login, "HOME"), links);
    auto hidden = hidden_tools(box, login, folder, true);
    fs::remove_all(links);
    return hidden;
}

RepoSurvey survey(const RepoOrder& order, const StringMap& login) {
    RepoSurvey found;
    for (const auto& entry : order.hosts) {
        const auto host = HostPort::parse(entry);
        for (const auto& address :
             host && !host->host.starts_with('*') ? resolve_host(host->host) : Strings{}) {
            if (!is_public_address(address) && address != host->host) {
                found.private_addresses.push_back(HostPort{address, host->port}.text());
            }
        }
    }
    if (order.repo.empty()) {
        return found;
    }
    const std::string home = variable(login, "HOME");
    fs::path folder = home;
    found.tools = usual_tools(login);
    found.has_sandboxes = ::geteuid() != 0 && find_program("bwrap", variable(login, "PATH"));
    found.registries = registries_of(login);
    if (!is_repo_address(order.repo) && !fs::is_directory(expand_home(order.repo, home))) {
        found.lack = "it has no " + order.repo;
    } else {
        make_private_folder(folder / "pastor-work");
        const SourceRepo source = find_source(order.repo, folder / "pastor-work", login);
        const fs::path repo = source.root.empty() ? source.git_dir : source.root / source.prefix;
        found.proposal = propose(read_project(repo, login), found.tools);
        folder = source.root.empty() ? folder : repo;
    }
    found.hidden = hidden_from_sandbox(order, login, folder);
    return found;
}

}  // namespace

frame::Examined answer_repo_order(const std::string& id, const RepoOrder& order,
                                  bool on_head_machine) {
    frame::Examined answer{id};
    const PreparedCache cache(fs::weakly_canonical(fs::path(variable("HOME")) / "pastor-work"));
    try {
        if (order.action == RepoOrder::Action::survey) {
            answer.survey =
                survey(order, read_login(current_environment(), on_head_machine).environment);
        } else {
            answer.caches = order.action == RepoOrder::Action::clean ? cache.clean(order.repo)
                                                                     : cache.list(order.repo);
            answer.caches.resize(std::min(answer.caches.size(), kMostListedCaches));
        }
    } catch (const std::exception& failure) {
        answer.checks.push_back({"repo", Check::Result::problem, failure.what()});
    }
    answer.room = free_room(variable("HOME"));
    answer.at = current_time();
    return answer;
}

}  // namespace pastor
