#pragma once

#include "runner/workspace/snapshot.hpp"

namespace pastor {

/// The work that a task has left anywhere but in its snapshot.
struct Leftovers {
    /// A sentence for each piece that would go with the workspace.
    Strings unsaved;
    /// The same for what is safe in the user's repo, and is not part of the change.
    Strings remarks;
    /// By its path, each submodule's commit that the snapshot names and only the workspace has.
    StringMap unpushed_submodules;
};

Leftovers find_leftovers(const View& view, const Snapshot& snapshot);

}  // namespace pastor
