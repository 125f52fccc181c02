#pragma once

#include <cstdint>
#include <string>

#include "core/base/json_fwd.hpp"

namespace pastor {

using TaskId = std::int64_t;

/// A task's collected work, as something to make a workspace from. With no repo, only `tip` is set.
struct Change {
    /// Whose work it is. Its machine has the commits, and the head a bundle of them.
    TaskId task = 0;
    /// The commit of the repo itself that it builds on, however many tasks lie between.
    std::string foundation;
    /// What the new workspace's diff is to begin at.
    std::string base;
    std::string tip;
    /// `tip` is a pull request's latest commit, which people may have added to.
    bool is_pushed = false;
    /// The workspace is to begin in the middle of merging `base` into `tip`.
    bool merges_base = false;

    /// For a task that goes on from here, and whose diff is to have only its own work.
    Change as_base() const { return {task, foundation, foundation.empty() ? "" : tip, tip}; }
    bool operator==(const Change&) const = default;
};
PASTOR_JSON(Change);

/// Whether it has the form of a whole commit id. One from a machine goes on git's command line.
bool is_commit_id(std::string_view text);

}  // namespace pastor
