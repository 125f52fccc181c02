#pragma once

#include "core/policy/oversight.hpp"
#include "profiles/commands/judge.hpp"

// What the allow list and `approvals` make of a whole tool call, before any program starts.
namespace pastor {

/// Whether the allow list plainly covers the call. `subject` is a command line for `Bash`.
bool allows_call(const Rules& allow, std::string_view tool, std::string_view subject);

/// An ask if a person is asked about this tool even when it is allowed; else an allow.
Ruling rule_on_tool(const Lists& lists, const Oversight& oversight, std::string_view tool);

/// For a script that a person or a job wrote. An ask that `oversight` would refuse is a deny.
Ruling rule_on_script(std::string_view script, const Lists& lists, const std::optional<Mode>& mode,
                      const Oversight& oversight);

constexpr const char* kNotAllowed = "no allow rule covers it";

}  // namespace pastor
