#pragma once

#include "profiles/commands/act.hpp"
#include "profiles/commands/context.hpp"

namespace pastor {

/// What a deleting command is aimed at, apart from what is the task's own to delete: the inside
/// of its workspace but for the repo's history, its temp folder, and what it has put in the shared
/// ones.
std::vector<fs::path> targets_outside(const Act& act, const Strings& words,
                                      const CommandContext& context);

/// A line for each of the first few targets, on what is there now.
Strings describe_targets(const std::vector<fs::path>& targets, const std::string& root);

}  // namespace pastor
