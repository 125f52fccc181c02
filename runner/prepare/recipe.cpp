#include "runner/prepare/recipe.hpp"

#include "agents/adapter.hpp"
#include "core/config/load.hpp"
#include "core/config/sections.hpp"

namespace pastor {

Recipe repos_recipe(const Plan& plan, const Git& git, const std::string& commit,
                    const std::string& prefix, Strings& warnings) {
    const Captured file = git.attempt(
        {"cat-file", "blob", fmt::format("{}:{}{}", commit, prefix, kRecipeFile)}, kMaxConfigBytes);
    if (!file.succeeded && file.output.empty()) {
        return {};
    }
    // A plain command in a repo that nobody has vouched for must not come to run that repo's code.
    if (!plan.trusts_repo && !plan.containment.enclosed() && plan.preparation.repo.name.empty()) {
        warnings.push_back(fmt::format(
            "{} is not followed, since the repo is not trusted here; see `pastor repo add`",
            kRecipeFile));
        return {};
    }
    if (file.output.size() >= kMaxConfigBytes) {
        throw Error("too_large", "{} is larger than 1 MiB", kRecipeFile);
    }
    Problems problems;
    Recipe recipe = read_recipe(file.output, problems);
    if (const Problem* mistake = first_error(problems)) {
        throw Error("config_error", "on the default branch, {}", to_string(*mistake));
    }
    return recipe;
}

Recipe recipe_for(const Plan& plan, const Recipe& repos) {
    if (plan.mode == Mode::read_only || plan.only_looks()) {
        return {};
    }
    Recipe recipe = plan.preparation.repo.recipe;
    if (!plan.sets_up) {
        recipe.fill_from(repos);
    }
    return recipe;
}

void require_may_run_outside_code(const Plan& plan, std::string_view what) {
    const bool may_run_anything =
        plan.mode == Mode::full || !adapter_for(plan.kind).converses() ||
        std::any_of(plan.lists.allow.begin(), plan.lists.allow.end(),
                    [](const Rule& rule) { return names_every_command(rule.pattern); });
    if (plan.ref.value_or("HEAD") != "HEAD" && !plan.containment.enclosed() && !may_run_anything) {
        throw Error("runtime_error",
                    "{} would run the code of {}, which its rules do not allow unasked; add "
                    "--isolation sandbox, or --profile develop",
                    what, *plan.ref);
    }
}

namespace {

/// Those of the recipe among the task's own files, where pastor would follow one.
Strings checks_in(const Plan& plan, const fs::path& workdir) {
    const bool is_followed = plan.repo && (plan.trusts_repo || !plan.preparation.repo.name.empty());
    std::error_code absent;
    if (!is_followed || plan.round > 1 || plan.visit || plan.mode == Mode::read_only ||
        !fs::is_regular_file(workdir / kRecipeFile, absent)) {
        return {};
    }
    Problems for_the_workspace;
    return read_recipe(read_file(workdir / kRecipeFile, kMaxConfigBytes).value_or(""),
                       for_the_workspace)
        .checks;
}

}  // namespace

Strings recipe_warnings(const Plan& plan, const Recipe& repos, const fs::path& workdir) {
    Recipe asked = plan.preparation.repo.recipe;
    asked.fill_from(repos);
    if (plan.mode == Mode::read_only && (asked.setup || !asked.services.empty())) {
        return {"a read-only task runs no set-up and no service"};
    }
    if (std::error_code absent; plan.repo && plan.mode != Mode::read_only &&
                                plan.containment.level == Isolation::none &&
                                fs::exists(workdir / kRecipeFile, absent)) {
        return {fmt::format("{} is followed only in a workspace of the task's own; add --worktree",
                            kRecipeFile)};
    }
    const bool is_users_commit = !plan.ref && !plan.change && !plan.sets_up;
    for (const auto& check : is_users_commit ? checks_in(plan, workdir) : Strings{}) {
        if (!contains(repos.checks, check)) {
            return {
                fmt::format("{} has a check that will not run until it is on the remote's default "
                            "branch; push it, or give it with --check",
                            kRecipeFile)};
        }
    }
    return {};
}

bool has_checks_in_place(const Plan& plan, const fs::path& workdir) {
    return !checks_in(plan, workdir).empty();
}

}  // namespace pastor
