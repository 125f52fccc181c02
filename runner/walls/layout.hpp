#pragma once

#include "profiles/adapter.hpp"
#include "runner/folders.hpp"
#include "runner/walls/mounts.hpp"

namespace pastor {

/// What a sandbox has in place of `Covers`.
struct InsideSandbox {
    std::string workdir;
    TaskId task = 0;
    int cpus = 1;
    /// Zero for no rlimit.
    int most_processes = 0;
    std::string git_config;
};

/// The walls of one round, as a plain value.
struct Layout {
    Covers covers;
    /// In read-only mode, all that a command may write.
    std::optional<Strings> writable;
    /// The agent starts each command through `confine`, and is not limited itself: it has to be
    /// able to refresh its login, which lies among its settings.
    bool per_command = false;
    bool guarded = true;
    std::optional<InsideSandbox> inside = {};
};
PASTOR_JSON(InsideSandbox);
PASTOR_JSON(Layout);

/// Throws an `Error` if the workspace lies among pastor's own files.
Layout lay_out(const Plan& plan, const Site& site, bool on_head_machine);

/// The folder that holds the `.git` of the repo that `folder` is in.
std::optional<fs::path> repo_root_of(fs::path folder);

}  // namespace pastor
