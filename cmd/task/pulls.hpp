#pragma once

#include "cmd/cli/command.hpp"
#include "core/api/task_changes.hpp"

// The flags and the command that are about a task's pull request.
namespace pastor::cli {

/// Those of `task keep`. Nothing if none was given.
std::optional<PullOptions> pull_options_of(const Invocation& call);

/// For `task run --pr N --follow`; else nothing.
std::optional<api::Adoption> adoption_of(const Invocation& call, const Request& request);

Command task_follow_command();

}  // namespace pastor::cli
