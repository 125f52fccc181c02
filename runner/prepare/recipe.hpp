#pragma once

#include "core/protocol/plan.hpp"
#include "runner/workspace/git.hpp"

namespace pastor {

/// What the `kRecipeFile` of that commit says, if the task may follow it. Throws an `Error` if it
/// has a mistake. `prefix` leads from the repo's root to the task's folder.
Recipe repos_recipe(const Plan& plan, const Git& git, const std::string& commit,
                    const std::string& prefix, Strings& warnings);

/// The table's, with what it leaves open from the repo's. A task that only reads has none.
Recipe recipe_for(const Plan& plan, const Recipe& repos);

/// Throws an `Error` if the plan has outside code, no sandbox, and an agent that would have to ask
/// before it ran that code. `what` is the thing that would run it unasked.
void require_may_run_outside_code(const Plan& plan, std::string_view what);

/// Whether a task that is about to work in place has to be checked, by its repo's own file.
bool has_checks_in_place(const Plan& plan, const fs::path& workdir);

/// What the task goes without, of all that the table and the repo ask for. `workdir` is its folder.
Strings recipe_warnings(const Plan& plan, const Recipe& repos, const fs::path& workdir);

}  // namespace pastor
