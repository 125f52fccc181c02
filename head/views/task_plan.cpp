#include "agents/enforcement/commands.hpp"
#include "agents/enforcement/containment.hpp"
#include "agents/enforcement/spending.hpp"
#include "core/config/values.hpp"
#include "core/settings/merge.hpp"
#include "core/tasks/without_keys.hpp"
#include "head/state/planning.hpp"
#include "head/views/tasks.hpp"

namespace pastor {
namespace {

api::TaskPlan::Guard guard_view(const Task& task) {
    using Guard = api::TaskPlan::Guard;
    if (!task.setup->guarded() || (task.started_at && !task.round.walls && !task.live())) {
        return Guard::off;
    }
    if (!task.round.walls) {
        return Guard::pending;
    }
    return task.round.walls->no_guard ? Guard::unavailable : Guard::on;
}

Strings warnings_of(const Task& task) {
    Strings warnings = task.round.warnings;
    for (const auto& note : task.setup->preparation.notes) {
        if (!contains(warnings, note)) {
            warnings.push_back(note);
        }
    }
    const std::string& kind = task.setup->kind;
    const Traits& traits = adapter_for(kind).traits;
    if (const auto old = traits.warning_of_version(kind, task.round.agent_version)) {
        warnings.push_back(old->text());
    }
    if (traits.tested_version == nullptr && traits.resumes) {
        warnings.push_back(fmt::format("pastor has not been tested with the real {}", kind));
    }
    if (task.usage && task.usage->unpriced_tokens > 0) {
        warnings.emplace_back(
            "its model has no known price, so its budget counts it at that of the dearest usual "
            "model; add the price under [prices]");
    }
    return warnings;
}

std::vector<api::EnforcementRow> enforcement_view(const Setup& setup,
                                                  const std::optional<Walls>& walls) {
    auto all = adapter_for(setup.kind).enforcement(setup, walls);
    for (const auto more : {interface_enforcement, containment_enforcement, spending_enforcement,
                            common_enforcement}) {
        const auto some = more(setup, walls);
        all.insert(all.end(), some.begin(), some.end());
    }
    std::vector<api::EnforcementRow> rows;
    rows.reserve(all.size());
    for (const Enforcement& held : all) {
        rows.push_back({held.restriction, held.by, held.gap});
    }
    return rows;
}

}  // namespace

api::TaskPlan plan_view(Ledger& ledger, const Task& task, const Plan& plan, Prompt prompt) {
    const Setup& setup = *task.setup;
    api::TaskPlan view{task_view(ledger, task, prompt)};
    view.kind = setup.kind;
    view.origins = setup.origins();
    view.origins["priority"] = task.priority_from;
    Json values = settings::values_to_show(setup);
    if (const RepoConfig& repo = setup.preparation.repo; repo.recipe.setup) {
        values["setup"] = *repo.recipe.setup;
        view.origins["setup"] = "repo " + repo.name;
    }
    if (const Strings own = task.workspace ? task.workspace->checkout.checks : Strings{};
        !own.empty()) {
        values["check"] = task.checks();
        view.origins["check"] = setup.checks.empty()
                                    ? kRecipeFile
                                    : fmt::format("{} and {}", kRecipeFile, view.origins["check"]);
    }
    if (task.request->commit) {
        values["commit"] = *task.request->commit;
    }
    if (!values.empty()) {
        view.settings.emplace(values);
    }
    view.rules = setup.lists;
    view.risky_list = setup.guarded() && setup.oversight.has_risky_list(setup.mode);
    if (uses_a_model(setup)) {
        view.limits = setup.limits;
    }
    view.agent_version = task.round.agent_version;
    view.warnings = warnings_of(task);
    view.writable = setup.writable;
    view.approvals = setup.oversight.approvals_name(setup.mode);
    view.approval_timeout_secs = setup.oversight.timeout();
    view.guard = guard_view(task);
    view.pass_env = setup.pass_env;
    view.no_touch = setup.containment.no_touch;
    if (setup.containment.enclosed()) {
        view.sandbox = setup.containment.sandbox;
    }
    view.enforcement = enforcement_view(setup, task.round.walls);
    view.argv = plan.argv;
    for (const auto& [name, value] : plan.env) {
        view.env[name] = looks_secret(name, value) ? kHiddenValue : value;
    }
    view.summary_policy = setup.summary;
    return view;
}

}  // namespace pastor
