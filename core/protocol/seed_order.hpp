#pragma once

#include "core/config/repo.hpp"
#include "core/policy/containment.hpp"

namespace pastor {

/// Which of a repo's commits and ignored files the head is to send to a machine.
struct SeedOrder {
    std::string repo;
    std::optional<std::string> ref;
    std::optional<std::string> commit;
    /// One more commit to send: the one that another task's change builds on.
    std::string foundation;
    /// Commits that the machine says it has.
    Strings known;
    /// As from `files_to_copy`.
    std::optional<Strings> copy;
};
PASTOR_JSON(SeedOrder);

/// The patterns of `copy`, to which `.worktreeinclude` adds. Nothing if the task may have neither:
/// that file alone gives a sandbox nothing, unless the user has given its repo a table.
std::optional<Strings> files_to_copy(const Preparation& preparation,
                                     const Containment& containment);

}  // namespace pastor
