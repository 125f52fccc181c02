#pragma once

#include "agents/adapter.hpp"
#include "runner/round/folders.hpp"
#include "runner/walls/mounts.hpp"

namespace pastor {

class GitCopies;

/// What a sandbox has in place of `Covers`.
struct InsideSandbox {
    std::string workdir;
    TaskId task = 0;
    int cpus = 1;
    /// Zero for no rlimit.
    int most_processes = 0;
    std::string git_config;
    bool has_gateway = false;
    /// For a bubblewrap that cannot see to it.
    bool forbids_user_namespaces = false;
};

/// The walls of one round, as a plain value.
struct Layout {
    Covers covers;
    /// Under a mode that limits writes, all that a command may write.
    std::optional<Strings> writable;
    /// The agent starts each command through `confine`, and is not limited itself: it has to be
    /// able to refresh its login, which lies among its settings.
    bool per_command = false;
    bool guarded = true;
    std::optional<InsideSandbox> inside = {};
    /// Read-only mounts hold it to `writable`, since Landlock cannot. A sandbox has them already.
    bool by_mounts = false;
};
PASTOR_JSON(InsideSandbox);
PASTOR_JSON(Layout);

/// Whether a sandbox's own mounts have to keep the round from writing.
bool needs_read_only_box(const Plan& plan, const fs::path& workspace);

/// Throws an `Error` if the workspace lies among pastor's own files. `copies` may be null.
Layout lay_out(const Plan& plan, const RoundContext& context, const AgentNeeds& needs,
               const GitCopies* copies, bool on_head_machine);

}  // namespace pastor
