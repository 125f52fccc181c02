#pragma once

#include "runner/sandbox/box.hpp"

// The programs that make a `Box` real: bubblewrap, Podman and Docker.
namespace pastor {

/// The program that gives the plan's level of isolation on this machine, with its image at hand.
/// Throws an `Error` with the code `lacking`, and the fix, if there is none: a level is never
/// lowered.
std::optional<Engine> find_engine(const Plan& plan, const StringMap& environment);

/// Why a sandbox did not come up, with the fix if one is known. No `engine` means bubblewrap.
std::string why_not_started(std::optional<Engine> engine, const StringMap& environment);

void remove_container(Engine engine, const std::string& name, const StringMap& environment);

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
