#include "core/config/repo.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Service, command, ready, ready_timeout)
PASTOR_JSON_FIELDS(Recipe, setup, cache_key, services, checks, tests)
PASTOR_JSON_SET_FIELDS(RepoConfig, name, path, recipe, setup_network, setup_env, setup_timeout,
                       copy, forward, submodules, toolchains, overlay)
PASTOR_JSON_SET_FIELDS(Preparation, repo, may_copy, shared_variables, notes)

void Recipe::fill_from(const Recipe& other) {
    if (!setup) {
        setup = other.setup;
    }
    if (!cache_key) {
        cache_key = other.cache_key;
    }
    services.insert(other.services.begin(), other.services.end());
}

}  // namespace pastor
