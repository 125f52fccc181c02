#pragma once

#include "core/base/json_fwd.hpp"
#include "core/config/sandbox.hpp"

namespace pastor {

/// One layer's `sandbox` table. Each key has a member here, one in `Sandbox`, and a row in
/// core/settings/rows.cpp.
struct SandboxLayer {
    std::optional<Strings> network;
    std::optional<Strings> env;
    std::optional<Strings> read_only;
    std::optional<std::int64_t> memory;
    std::optional<int> cpus;
    std::optional<int> pids;
    std::optional<int> max_sandboxes;
    std::optional<std::string> home;
    std::optional<std::string> image;
    std::optional<Engine> engine;
    std::optional<std::int64_t> disk;

    bool operator==(const SandboxLayer&) const = default;
};

/// What a sandbox or a container grants. An initial value is the built-in default.
struct Sandbox {
    Strings network;
    Strings env;
    Strings read_only;
    /// These two come on top of what the agent itself needs.
    std::int64_t memory = 512 << 20;
    int pids = 256;
    int cpus = 1;
    int max_sandboxes = 2;
    std::optional<std::string> home;
    std::optional<std::string> image;
    std::optional<Engine> engine;
    /// For its workspace and a named home together. Nothing for no limit.
    std::optional<std::int64_t> disk;

    bool operator==(const Sandbox&) const = default;
};
PASTOR_JSON(Sandbox);

/// Where a task works, and what exists for it there.
struct Containment {
    Isolation level = Isolation::none;
    Strings no_touch;
    Sandbox sandbox;

    bool enclosed() const { return encloses(level); }

    bool operator==(const Containment&) const = default;
};

/// Whether a task's repo is an address to clone from, and not a folder.
bool is_repo_address(std::string_view repo);

}  // namespace pastor
