#pragma once

#include "core/base/files.hpp"
#include "core/config/repo.hpp"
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
    /// Where it began with another task's work: the commit of the repo itself that this builds on.
    std::string foundation;
    /// Where it began with a pull request's commits: the latest of those.
    std::string pushed;
    /// Where it went on after its change was kept: the commit that was.
    std::string kept;
    /// The commit whose instructions for agents are followed.
    std::string trusted;
    std::string default_branch;
    /// The remote that stands for the repo's origin.
    std::string remote;
    std::string branch;
    /// The same, if pastor made it in the user's repo and nobody has kept it.
    std::string own_branch;
    StringMap identity;
    /// The `no_touch` paths that lie in the checkout, from its root.
    Strings no_touch;
    /// Commits of submodules that have been copied to the user's own.
    Strings saved_commits;

    /// What the repo's own `kRecipeFile` says, if the task may follow it.
    Recipe recipe;
    /// The set-up that its files have had.
    std::optional<std::string> setup;
    /// Patterns for the files that were copied in, and for what the set-up made and git does not
    /// ignore.
    Strings made;
    /// The set-up's part of those as paths, and when it ended, in the ticks of a file's time.
    Strings made_paths;
    std::int64_t made_at = 0;
    /// The prepared copy that lies beneath `checkout` and `home`, if those are overlays.
    std::string lower;
    /// Has the folders that the set-up made in a sandbox's home.
    std::string home;

    Checkout shown() const {
        return {checkout, base, origin, branch, !lower.empty(), recipe.checks, recipe.tests};
    }
    /// What a bundle of its change may leave out.
    const std::string& known_commit() const { return foundation.empty() ? base : foundation; }
    /// `prefix` below `top`.
    fs::path workdir_in(const fs::path& top) const {
        return prefix.empty() ? top : (top / prefix).parent_path();
    }
    bool is_worktree() const { return !source.empty() && !begins_with(git_dir, checkout); }
};
PASTOR_JSON(WorkspaceRecord);

/// Where the runner keeps that record.
struct WorkspaceFolder {
    /// `claims` is the runner's folder for one head.
    WorkspaceFolder(const fs::path& claims, TaskId task)
        : path(claims / "workspaces" / std::to_string(task)) {}

    /// That of the workspace in which the plan runs.
    static WorkspaceFolder of(const fs::path& claims, const Plan& plan) {
        const WorkspaceFolder tasks = plan.is_scratch
                                          ? of_scratch(claims, plan.launch)
                                          : WorkspaceFolder(claims, plan.workspace_owner());
        return plan.sets_up ? tasks.of_setup() : tasks;
    }

    /// For a workspace that goes when that round is released.
    static WorkspaceFolder of_scratch(const fs::path& claims, const std::string& launch) {
        WorkspaceFolder scratch(claims, 0);
        scratch.path = claims / "scratch" / launch;
        return scratch;
    }
    /// For the clone in which the task's set-up runs. It has no `claims`.
    WorkspaceFolder of_setup() const {
        WorkspaceFolder inner = *this;
        inner.path /= "setup";
        return inner;
    }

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

    /// The values, by name, that the files of `copy` had and that are to be redacted.
    fs::path copied_secrets() const { return path / "secrets.json"; }

    /// Has the id of the boot in which the workspace was made, until that is on disk.
    fs::path unsynced() const { return path / "unsynced"; }

    std::optional<WorkspaceRecord> load() const;
    void save(const WorkspaceRecord& record) const;
    /// Until the next `save`, it counts as not checked out. This needs no room on the disk.
    void begin_removal() const;
};

std::vector<TaskId> tasks_with_workspaces(const fs::path& claims);

/// The ref of `WorkspaceFolder::repository` that has all of a task's changes.
constexpr const char* kTipRef = "refs/pastor/tip";

}  // namespace pastor
