#pragma once

#include "core/base/files.hpp"
#include "core/config/config.hpp"

// What a profile's mode makes of one tool call, whichever agent makes it. Each function returns
// its objection in words for the agent, or nothing.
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

}  // namespace pastor
