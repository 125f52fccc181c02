#pragma once

#include "core/base/files.hpp"
#include "core/policy/lists.hpp"

// What a profile's mode makes of one tool call, whichever agent makes it. An objection
// is in words for the agent.
namespace pastor {

struct Bounds {
    fs::path repo;
    /// Where relative paths start.
    fs::path cwd;
};

std::optional<std::string> write_objection(Mode mode, const std::string& path,
                                           const Bounds& bounds);

/// Passes a command line only if each command in it is known to do no more than read the repo,
/// or is named by one of the `Bash(…)` rules in `allow`. An allow of git gains only `git fetch`.
std::optional<std::string> read_only_objection(std::string_view command_line, const Bounds& bounds,
                                               const Rules& allow);

/// Whether a line does nothing but hand in the task's summary.
bool only_hands_in(std::string_view command_line);

/// For a line that `read_only_objection` has passed: whether the lists plainly allow all of it, so
/// that an agent need not be left to its own, coarser idea of what only reads.
bool plainly_allowed(std::string_view command_line, const Bounds& bounds, const Lists& lists);

}  // namespace pastor
