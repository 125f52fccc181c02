#pragma once

#include "runner/workspace/git.hpp"

namespace pastor {

/// Checks out every submodule, each with its git folder inside it, so that the files of `checkout`
/// are whole by themselves. `git` is to have the user's logins.
void check_out_submodules(const Git& git, const fs::path& checkout);

}  // namespace pastor
