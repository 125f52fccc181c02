#pragma once

#include "runner/walls/repo.hpp"
#include "runner/workspace/record.hpp"

namespace pastor {

/// Under workspace mode a task works with copies of the files by which a write to git's folders
/// becomes a program that runs later: config and hooks. Landlock cannot leave those out of a folder
/// that it grants, so the copies are mounted over them.
class GitCopies {
public:
    /// Makes those that no earlier round has. It may add a variable to the context.
    GitCopies(const Plan& plan, RoundContext& context, WorkspaceFolder folder);

    /// Where the copies lie, which the task must be able to write.
    fs::path folder() const { return fs::canonical(folder_.git_copies()); }
    /// For `Covers`.
    const StringMap& replaced() const { return replaced_; }
    const Strings& read_only() const { return read_only_; }

    /// Until then, no other task adds or removes a worktree, which would leave a mount no place.
    void on_mounted() { lock_ = Fd(); }

    /// Removes any `commondir` file that the task has made, which no mount can prevent. It would
    /// lead the user's git to another folder's config.
    void remove_redirects() const;

    /// Once the task's processes are gone: drops the copies that it left as they were, so that a
    /// later round gets the user's newest, and takes pastor's empty files out of the repo.
    void tidy() const;

private:
    void cover_repo(const Repo& repo);
    void cover_git_folder(const fs::path& git_dir, bool is_used);
    void cover_global_config(RoundContext& context);
    void replace(const fs::path& original);

    WorkspaceFolder folder_;
    /// In the round's folder.
    fs::path links_;
    fs::path root_;
    Fd lock_;
    StringMap replaced_;
    Strings read_only_;
    Strings never_there_;
    /// Empty files that are there to be mounted on. Each round in the repo shares a lock on them.
    Strings placeholders_;
    Fd placeholders_lock_;
};

}  // namespace pastor
