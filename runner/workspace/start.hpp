#pragma once

#include "runner/workspace/source.hpp"

namespace pastor {

/// The commits that a workspace begins with.
struct StartingPoint {
    /// The tip of the default branch, whose instructions for agents are followed.
    std::string trusted;
    std::string base;
};

/// Makes `own` a bare repository that borrows the source's objects, and fetches into it what the
/// source lacks of its origin's default branch and of `ref`.
StartingPoint choose_start(const SourceRepo& source, const fs::path& own,
                           const std::optional<std::string>& ref, const StringMap& environment);

void copy_shallow_list(const fs::path& from, const fs::path& to);

}  // namespace pastor
