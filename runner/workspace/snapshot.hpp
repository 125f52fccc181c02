#pragma once

#include "runner/workspace/view.hpp"

namespace pastor {

/// What `git add --all` and `git commit` would make of a checkout.
struct Snapshot {
    std::string tree;
    /// None for a task with no repo; more than one in the middle of a merge.
    Strings parents;
    /// The files that nobody had added.
    Strings untracked;
    /// The paths of submodules and other nested repos.
    Strings gitlinks;
    Strings remarks;
    /// A sentence for each piece of work that the tree lacks.
    Strings unsaved;
};

/// Starts from the task's own index, and so knows what was forced in, and what is left out of a
/// sparse checkout.
Snapshot take_snapshot(const View& view);

}  // namespace pastor
