#pragma once

#include "core/routing/board.hpp"
#include "core/tasks/task.hpp"

namespace pastor {

/// The entry of `trusted` that covers the repo on that machine: its own, or one with wildcards.
/// `*`, `?` and `[…]` match within one name as in a shell, and `**` any number of names.
std::optional<std::string> trust_entry_for(const TrustedRepos& trusted, const std::string& machine,
                                           const std::string& repo);

/// Whether the task's repo is trusted on that machine. False if it has none.
bool is_trusted(const Board& board, const std::string& machine, const Request& request);

}  // namespace pastor
