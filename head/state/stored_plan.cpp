#include "head/state/stored_plan.hpp"

#include "core/tasks/without_keys.hpp"
#include "head/state/planning.hpp"

namespace pastor {

StringMap configured_env(const Config& config, const Task& task) {
    const Flock* flock = config.find_flock(task.flock);
    const Machine* machine = config.find_machine(task.machine.value_or(""));
    StringMap env = task.visit ? StringMap{} : config.agent(task.setup->agent).env;
    if (const RepoConfig* repo =
            task.request->repo ? config.repo_at(*task.request->repo) : nullptr) {
        env.insert(repo->env.begin(), repo->env.end());
    }
    env.merge(shared_env(config, flock != nullptr ? *flock : Flock{},
                         machine != nullptr ? *machine : Machine{}));
    return env;
}

Plan plan_to_show(Ledger& ledger, const Task& task) {
    const StringMap today = configured_env(ledger.config(), task);
    auto plan = ledger.store().plan(task.id);
    if (!plan) {
        plan = plan_for(ledger.board(), task, ledger.now());
        plan->env.insert(today.begin(), today.end());
    }
    for (auto& [name, value] : plan->env) {
        if (value == kHiddenValue && today.contains(name)) {
            value = today.at(name);
        }
    }
    return std::move(*plan);
}

}  // namespace pastor
