#pragma once

#include "core/tasks/task.hpp"

namespace pastor {

/// The entry of `trusted` that covers the repo on that machine: its own, or one with wildcards.
/// `*`, `?` and `[…]` match within one name as in a shell, and `**` any number of names.
std::optional<std::string> trust_entry_for(const TrustedRepos& trusted, const std::string& machine,
                                           const std::string& repo);

}  // namespace pastor
