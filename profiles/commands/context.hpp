#pragma once

#include <functional>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"

namespace pastor {

/// Where a command would run. Paths have their links resolved.
struct CommandContext {
    fs::path workspace;
    fs::path temp;
    fs::path home;
    fs::path cwd;

    /// Access to files and git, which only the task's own machine has.
    struct MachineAccess {
        Time task_began;
        /// The tips of the workspace's branches when the task began. A commit's date cannot tell
        /// them from its own within that second. Only its first round knows them.
        const Strings* earlier_commits = nullptr;
        /// Where a path leads for the command. A link at its very end is not followed.
        std::function<fs::path(const std::string&)> locate;
        /// What git prints for these arguments in the command's place; nothing if it fails.
        std::function<std::optional<std::string>(const Strings&)> git;
        /// What to put before a path to see it as the command would.
        std::string root;
    };
    std::optional<MachineAccess> machine = {};

    fs::path locate(const std::string& path) const {
        if (machine) {
            return machine->locate(path);
        }
        const fs::path named = (cwd / expand_home(path, home.native())).lexically_normal();
        return named.has_filename() ? named : named.parent_path();
    }
};

}  // namespace pastor
