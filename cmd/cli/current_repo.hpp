#pragma once

#include "cmd/cli/command.hpp"
#include "core/api/task_changes.hpp"

// The repo that the user is in.
namespace pastor::cli {

/// The top of the repo that `folder` is in. Nothing if that is the home folder, with its dotfiles.
std::optional<fs::path> repo_around(const fs::path& folder);

/// From `~`, if it lies there.
std::string from_home(const fs::path& path);

/// Has the request start from the HEAD of that repo on this computer, and says so, with all that
/// this leaves out.
void start_from_head_of(const fs::path& root, Request& request);

/// For a task with no repo: does that for the current one, if the config asks for it.
void use_current_repo(const Invocation& call, api::TaskRun& run);

}  // namespace pastor::cli
