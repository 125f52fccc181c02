#include "head/views/repos.hpp"

#include "core/routing/trust.hpp"

namespace pastor {

api::RepoRow repo_view(const Board& board, const RepoConfig& repo) {
    Json services = Json::object();
    for (const auto& [name, service] : repo.recipe.services) {
        services[name] = {{"command", service.command},
                          {"ready", service.ready},
                          {"ready_timeout", format_duration(service.ready_timeout)}};
    }
    api::RepoRow row{repo.name,
                     repo.path,
                     {{"setup", repo.recipe.setup},
                      {"setup_network", repo.setup_network},
                      {"setup_env", repo.setup_env},
                      {"setup_timeout", format_duration(repo.setup_timeout)},
                      {"cache_key", repo.recipe.cache_key},
                      {"check", repo.recipe.checks},
                      {"tests", repo.recipe.tests},
                      {"copy", repo.copy},
                      {"forward", repo.forward},
                      {"env", repo.env},
                      {"submodules", repo.submodules},
                      {"toolchains", repo.toolchains},
                      {"overlay", repo.overlay},
                      {"services", services}}};
    for (const Machine& machine : board.config.machines) {
        if (trust_entry_for(board.trusted, machine.name, repo.path)) {
            row.trusted_on.push_back(machine.name);
        }
    }
    return row;
}

}  // namespace pastor
