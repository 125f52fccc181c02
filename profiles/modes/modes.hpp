#pragma once

#include "core/base/files.hpp"
#include "core/policy/lists.hpp"
#include "core/policy/mode.hpp"

// What a profile's mode makes of one tool call, whichever agent makes it. An objection
// is in words for the agent.
namespace pastor {

struct Bounds {
    fs::path repo;
    /// Where relative paths start.
    fs::path cwd;
    fs::path temp = {};
    /// What the task was given to read besides.
    fs::path given = {};
};

std::optional<std::string> write_objection(Mode mode, const std::string& path,
                                           const Bounds& bounds);

/// Passes a command line only if each command in it is known to do no more than read the repo,
/// or is named by one of the `Bash(…)` rules in `allow`. An allow of git gains only `git fetch`.
std::optional<std::string> read_only_objection(std::string_view command_line, const Bounds& bounds,
                                               const Rules& allow);

/// Whether it would pass were its programs on the allow list, so that a person may approve it.
bool read_only_if_allowed(std::string_view command_line, const Bounds& bounds, Rules allow);

/// Whether a line is made of commands that are known to only read.
bool only_reads(std::string_view command_line);

/// Like `read_only_objection`, for one installed program that is about to start, by its bare name.
/// Only git's arguments are looked at, since the guard and Landlock hold what any other could do
/// with them.
std::optional<std::string> start_objection(const Strings& words, const Bounds& bounds,
                                           const Rules& allow);

/// The programs that may start in read-only mode.
Strings programs_of_read_only_mode(const Rules& allow);

bool may_fetch(const Rules& allow);

/// Whether a `Bash(…)` rule begins with these words. A bare `Bash` or a leading wildcard names no
/// program, so it does not count.
bool named_by(const Rules& rules, const Strings& words);

/// Whether a line does nothing but hand in the task's summary.
bool only_hands_in(std::string_view command_line);

/// For a line that `read_only_objection` has passed: whether the lists plainly allow all of it, so
/// that an agent need not be left to its own, coarser idea of what only reads.
bool plainly_allowed(std::string_view command_line, const Bounds& bounds, const Lists& lists);

}  // namespace pastor
