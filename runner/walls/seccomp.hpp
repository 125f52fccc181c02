#pragma once

#include "core/base/files.hpp"

// Filters on this process and all that it starts. Each throws an `Error` if it cannot be set.
namespace pastor {

/// From now on each program start waits for whoever holds the returned descriptor. So does a shell
/// that sets its handler for `SIGCHLD`, and `truncate` if that is asked for. Once the descriptor is
/// closed, no program starts at all.
Fd report_program_starts(bool with_truncations);

/// Throws what `forbid_truncation` would, and forbids nothing.
void require_seccomp();

/// Closes each way to cut a file short without opening it for writing. `truncate` itself fails
/// only if no keeper is told of it.
void forbid_truncation();

/// For a sandbox: no more cores than it was given, and none of the keys of its user's session.
void forbid_ways_out();

/// In one of its own, a task could mount memory that no limit counts.
void forbid_user_namespaces();

/// Lets only `execveat` start a program. Git never uses it, so git can start none.
void forbid_execve();

}  // namespace pastor
