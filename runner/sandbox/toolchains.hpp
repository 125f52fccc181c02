#pragma once

#include "core/protocol/repo_survey.hpp"
#include "runner/sandbox/box.hpp"

// Compilers and package managers that lie outside the system's folders, as under nvm or pyenv.
namespace pastor {

/// The names of the usual tools that the login has.
Strings usual_tools(const StringMap& login);

/// Changes whenever one of them is replaced. `behind_shims` also asks version managers, which is
/// slow.
Strings toolchain_versions(const StringMap& login, bool behind_shims);

/// Mounts each that this machine has, read-only, and puts it first on the box's PATH. `links` is a
/// folder in which to name those that are single programs.
void grant_toolchains(Box& box, const Strings& toolchains, const fs::path& home,
                      const fs::path& links);

/// The tools that the box lacks, or has in another version than the user gets in `folder`. Asking
/// a version manager takes long, so without `thorough` that is done only for the languages
/// themselves, and a tool that is simply missing is left out.
std::vector<HiddenTool> hidden_tools(const Box& box, const StringMap& login, const fs::path& folder,
                                     bool thorough);

}  // namespace pastor
