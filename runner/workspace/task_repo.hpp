#pragma once

#include "runner/workspace/git.hpp"

namespace pastor {

/// A repository that a task has had its hands on. Its git can start no program and write nothing,
/// so whatever its config, hooks and attributes say, none of it runs.
class TaskRepo {
public:
    TaskRepo(const fs::path& git_dir, const fs::path& work_tree, const StringMap& environment);

    const Git& git() const { return git_; }

    /// The commits that the task made, by the log of `HEAD`.
    struct History {
        Strings made;
        /// Those that it walked away from while on no branch.
        Strings abandoned;
    };
    History history() const;

    /// Whether `revisions` reach a commit that neither `saved` nor any remote does. True in doubt.
    bool has_unsaved(const Strings& revisions, const Strings& saved) const;

    /// Whether a branch, the stash, a tag or the log of `HEAD` has such a commit.
    bool has_commits_aside(const Strings& saved) const;

private:
    Git git_;
};

/// Whether its objects are plain files, and it borrows no others than `borrowed`.
bool has_only_own_objects(const fs::path& git_dir, const Strings& borrowed);

}  // namespace pastor
