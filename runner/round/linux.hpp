#pragma once

#include <sys/types.h>

#include <string>

#include "core/base/files.hpp"
#include "core/protocol/checks.hpp"

// The calls of the runner that only Linux has.
namespace pastor {

/// Changes whenever the machine starts.
std::string boot_id();

Room free_room(const fs::path& home);

/// Makes this process the parent of every descendant that is orphaned, so that none can detach.
void adopt_orphans();
void stop_adopting_orphans();

/// Has this process told to terminate when its parent dies.
void end_with_parent();

/// Signals every descendant of this process, and returns how many there were.
std::size_t signal_descendants(int signal);

/// Keeps other processes of this user from this one's memory, descriptors and environment.
void forbid_tracing();

/// Kills every process that was started with `assignment` in its environment. This is for the
/// processes of a dead keeper, whose tree can no longer be walked.
void kill_marked(const std::string& assignment);

}  // namespace pastor
