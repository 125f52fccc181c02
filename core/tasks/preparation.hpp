#pragma once

#include "core/settings/merge.hpp"
#include "core/tasks/setup.hpp"

// How a repo's table bears on a task's setup.
namespace pastor {

/// Whether it has something that is never done in the user's own checkout.
bool needs_workspace(const RepoConfig& repo);

/// As much of the table as the request may have. `repo` is null if there is none.
Preparation preparation_for(const RepoConfig* repo, const Request& request,
                            const settings::NamedLayer& flock);

/// Adds the variables and the ports of the setup's preparation to its settings.
void apply_preparation(Setup& setup);

}  // namespace pastor
