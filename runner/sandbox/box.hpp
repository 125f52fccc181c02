#pragma once

#include "runner/round/launch.hpp"
#include "runner/workspace/record.hpp"

namespace pastor {

/// On the sandbox's own loopback.
constexpr int kProxyPort = 3128;
constexpr int kGatewayPort = 3129;

/// All that exists for a sandboxed round besides its system, as a plain value. Bubblewrap and a
/// container engine each make the same of it.
struct Box {
    /// Empty folders in memory, each of which may grow to `scratch_bytes`.
    Strings scratch;
    std::int64_t scratch_bytes = 0;
    /// Outer folders first.
    std::vector<Mount> mounts;
    StringMap environment;
    /// The hosts of the agent's own model.
    std::vector<HostPort> own_hosts;
    Strings argv;
    AgentNeeds::Allowance allowance;
};

/// Throws an `Error` with the code `lacking` if a path that the plan names is not on this machine.
Box plan_box(const Plan& plan, const Launch& agent, const WorkspaceRecord& workspace);

/// What the machine's bubblewrap can do, of what came with 0.7 and 0.8.
struct Bubblewrap {
    bool sizes_scratch = true;
    bool disables_user_namespaces = true;

    static Bubblewrap on_path_of(const StringMap& environment);
};

/// The command that starts `inside` in the box.
Strings bubblewrap_command(const Box& box, const Strings& inside, const Bubblewrap& bubblewrap);
Strings container_command(const Box& box, const Strings& inside, const Sandbox& sandbox,
                          Engine engine, const std::string& name);

}  // namespace pastor
