#pragma once

#include "profiles/adapter.hpp"

namespace pastor {

/// All that a round may write under its mode, apart from its agent's own files.
Strings writable_paths(const Plan& plan, const Site& site);

/// The files in a git folder by which a write becomes a program that runs later. Landlock cannot
/// leave them out, so they are for read-only mounts.
Strings git_settings(const Plan& plan, const Site& site);

/// The folder that holds the `.git` of the repo that `folder` is in.
std::optional<fs::path> repo_root_of(fs::path folder);

}  // namespace pastor
