#include "core/tasks/preparation.hpp"

#include <fmt/core.h>

namespace pastor {

bool needs_workspace(const RepoConfig& repo) { return repo.recipe.setup.has_value(); }

Preparation preparation_for(const RepoConfig* repo, const Request& request,
                            const settings::NamedLayer& flock) {
    const bool is_strangers = request.needs_containment || request.ref;
    const auto may_have = [&](RepoGrant grant) {
        return !is_strangers ||
               contains(flock.layer.strangers_get.value_or(Strings{}), name_of(grant));
    };
    Preparation preparation;
    preparation.may_copy = may_have(RepoGrant::copy);
    if (repo == nullptr) {
        return preparation;
    }
    preparation.repo = *repo;
    const auto withhold = [&](RepoGrant grant, auto& granted) {
        if (!may_have(grant) && !granted.empty()) {
            granted.clear();
            preparation.notes.push_back(fmt::format(
                "it has {}, so it gets no `{}` of repo {}; `strangers_get` on {} can allow that",
                request.ref ? "outside code" : "a stranger's text", name_of(grant), repo->name,
                flock.origin.text));
        }
    };
    withhold(RepoGrant::copy, preparation.repo.copy);
    withhold(RepoGrant::forward, preparation.repo.forward);
    return preparation;
}

void apply_preparation(Setup& setup) {
    RepoConfig& repo = setup.preparation.repo;
    for (const auto& [name, value] : std::exchange(repo.env, {})) {
        setup.env[name] = value;
    }
    if (setup.containment.level != Isolation::none) {
        setup.preparation.shared_variables = keys_of(setup.env);
    }
    if (setup.containment.level == Isolation::vm && !repo.forward.empty()) {
        repo.forward.clear();  // A VM connects by way of the head, whose ports these would be.
        setup.preparation.notes.emplace_back("a VM gets no `forward`; start a service in it");
    }
    for (const int port : repo.forward) {
        for (const char* address : {"127.0.0.1", "[::1]"}) {
            setup.containment.sandbox.network.push_back(fmt::format("{}:{}", address, port));
        }
    }
}

}  // namespace pastor
