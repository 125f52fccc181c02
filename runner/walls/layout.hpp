#pragma once

#include "profiles/adapter.hpp"
#include "runner/folders.hpp"
#include "runner/walls/mounts.hpp"

namespace pastor {

/// The walls of one guarded round, as a plain value.
struct Layout {
    Covers covers;
    /// In read-only mode, all that a command may write.
    std::optional<Strings> writable;
    /// The agent starts each command through `confine`, and is not limited itself: it has to be
    /// able to refresh its login, which lies among its settings.
    bool per_command = false;
};
PASTOR_JSON(Layout);

/// Throws an `Error` if the workspace lies among pastor's own files.
Layout lay_out(const Plan& plan, const Site& site, bool on_head_machine);

/// The folder that holds the `.git` of the repo that `folder` is in.
std::optional<fs::path> repo_root_of(fs::path folder);

}  // namespace pastor
