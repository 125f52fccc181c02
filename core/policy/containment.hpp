#pragma once

#include "core/config/config.hpp"

namespace pastor {

/// What a sandbox or a container grants.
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

    /// For the defaults and then the flock: each key that is set replaces what was there.
    void grant(const SandboxLayer& layer);

    /// For a job or a task, which can only ask for less. Throws an `Error` if it asks for more.
    void narrow(const SandboxLayer& layer, const std::string& who);

    /// Keeps only what `other` grants too.
    void intersect(const Sandbox& other);

    bool operator==(const Sandbox&) const = default;
};
PASTOR_JSON(Sandbox);

/// Where a task works, and what exists for it there.
struct Containment {
    Isolation level = Isolation::none;
    Strings no_touch;
    Sandbox sandbox;

    bool enclosed() const { return encloses(level); }
    void add_no_touch(const Strings& paths);

    bool operator==(const Containment&) const = default;
};
PASTOR_JSON(Containment);

/// Whether a task's repo is an address to clone from, and not a folder.
bool is_repo_address(std::string_view repo);

}  // namespace pastor
