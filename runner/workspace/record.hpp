#pragma once

#include "core/base/files.hpp"
#include "core/protocol/events.hpp"
#include "core/protocol/plan.hpp"

namespace pastor {

/// A task's workspace on its machine. The files that the task works on lie in `~/pastor-work`.
/// All that pastor relies on afterwards lies in the runner's own folder, out of the task's reach.
struct WorkspaceRecord {
    /// Holds the checkout, and the objects that were fetched for it.
    std::string outer;
    std::string checkout;
    /// From the checkout's root to the folder that the task was given.
    std::string prefix;
    bool checked_out = false;
    /// A round has begun since it was last collected.
    bool in_use = false;
    /// It was made for a sandbox, and so has none of the user's secrets.
    bool is_enclosed = false;

    /// The git folder of the repo that it came from; empty for a task with no repo.
    std::string source;
    /// That repo's top folder; empty for a bare one.
    std::string root;
    /// Every folder of objects that the checkout borrows from.
    Strings borrowed;
    /// The checkout's own git folder, which for a worktree lies in `source`.
    std::string git_dir;
    std::string origin;
    std::string base;
    /// The commit whose instructions for agents are followed.
    std::string trusted;
    std::string branch;
    /// The same, if pastor made it in the user's repo and nobody has kept it.
    std::string own_branch;
    StringMap identity;
    /// The `no_touch` paths that lie in the checkout, from its root.
    Strings no_touch;
    /// Commits of submodules that have been copied to the user's own.
    Strings saved_commits;

    Checkout shown() const { return {checkout, base, origin, branch}; }
    bool is_worktree() const { return !source.empty() && !begins_with(git_dir, checkout); }
};
PASTOR_JSON(WorkspaceRecord);

/// Where the runner keeps that record.
struct WorkspaceFolder {
    /// `claims` is the runner's folder for one head.
    WorkspaceFolder(const fs::path& claims, TaskId task)
        : path(claims / "workspaces" / std::to_string(task)) {}

    fs::path path;

    fs::path claims() const { return path.parent_path().parent_path(); }
    /// A bare repository of pastor's own, with the base and what was collected.
    fs::path repository() const { return path / "repo.git"; }
    fs::path bundle() const { return path / "bundle"; }
    /// The files of instructions for agents, from the trusted commit.
    fs::path instructions() const { return path / "instructions"; }
    /// What an agent keeps from round to round, and what it has for one.
    fs::path conversation() const { return path / "conversation"; }
    fs::path agent_home() const { return path / "agent"; }
    /// The task's own copies of git's config files and hooks.
    fs::path git_copies() const { return path / "git"; }
    fs::path copy_of(const fs::path& original) const;

    std::optional<WorkspaceRecord> load() const;
    void save(const WorkspaceRecord& record) const;
};

std::vector<TaskId> tasks_with_workspaces(const fs::path& claims);

/// The ref of `WorkspaceFolder::repository` that has all of a task's changes.
constexpr const char* kTipRef = "refs/pastor/tip";

/// In a repository of pastor's own: the user's git config, as it was before the task could write.
inline fs::path users_settings(const fs::path& repository) { return repository / "users-config"; }

/// Also removes what a task has closed to its own user, as Go does with its modules.
void remove_tree(const fs::path& path);

}  // namespace pastor
