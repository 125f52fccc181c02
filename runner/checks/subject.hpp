#pragma once

#include "core/protocol/events.hpp"
#include "core/protocol/plan.hpp"
#include "runner/workspace/git.hpp"

// What a run of checks works on. `own` is a repository that has the plan's change, and `prefix`
// leads from the repo's root to the task's folder.
namespace pastor {

/// The commit to check out, which is made here if it mixes the change and its base.
std::string commit_to_check(const Git& own, const fs::path& scratch_index, const Plan& plan,
                            const std::string& prefix);

/// Nothing unless the repo names its tests, and the plan is to check the change itself.
std::optional<event::TestsCompared> compare_tests(const Git& own, const Plan& plan,
                                                  const std::string& prefix);

}  // namespace pastor
