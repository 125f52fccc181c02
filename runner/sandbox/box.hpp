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

}  // namespace pastor
