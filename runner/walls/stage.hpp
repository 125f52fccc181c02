#pragma once

#include "runner/round/folders.hpp"
#include "runner/walls/layout.hpp"

// The runner's short roles, each of which limits itself and then becomes another program.
namespace pastor {

/// The descriptor on which `raise_walls` talks to its keeper.
constexpr int kStageSocket = 3;

/// What the keeper has written for these roles.
Layout layout_of(const RoundFolder& folder);

/// Raises what walls it can, sends the keeper `Walls` and the guard's listener, and starts the
/// round's program once the keeper has answered, with the variables to add.
[[noreturn]] void raise_walls(const RoundFolder& folder, const Strings& argv);

/// Puts this process under the limits on writes that an agent's `command` gets, if the agent itself
/// is not under them.
void limit_writes_as_command(const RoundFolder& folder, std::string_view command);

/// Replaces this process with that program, by `execveat`, which is all that a sealed one has left.
[[noreturn]] void become(const Strings& argv);

/// Runs one of an agent's shell commands under the round's limits on writes.
[[noreturn]] void confine_command(const RoundFolder& folder, const std::string& command);

/// Runs a program that can start no other, for looking into a repo whose config is not trusted.
[[noreturn]] void run_sealed(const std::string& writable, const Strings& argv);

}  // namespace pastor
