#pragma once

#include "core/api/task_row.hpp"

// A task's change: seeing it, keeping it and dropping it.
namespace pastor::api {

struct DiffPiece {
    std::string text = {};
    std::int64_t cursor = 0;
};
PASTOR_JSON(DiffPiece);

struct TaskDiff {
    static constexpr const char* kName = "task.diff";
    static constexpr std::array kRequired{"id"};
    using Reply = WorkspaceRow;
    using Update = DiffPiece;
    TaskId id = 0;
    /// No pieces, only the reply.
    bool stat = false;
    /// Of a running task: ask its machine for the diff as it stands.
    bool live = false;
    std::int64_t cursor = 0;
};
PASTOR_JSON(TaskDiff);

struct KeptWorkspace : WorkspaceRow {
    /// It had changed since its diff was last collected.
    bool collected_again = false;
    /// The commit that the bundle builds on, if that is not `base`.
    IfSet<std::string> foundation = {};
    /// In hex, for `here`.
    IfSet<std::string> bundle = {};
    /// With a bundle that was not asked for: the repo on the head's computer that it is for.
    IfSet<std::string> repo = {};
};
PASTOR_JSON(KeptWorkspace);

struct TaskKeep {
    static constexpr const char* kName = "task.keep";
    static constexpr std::array kRequired{"id"};
    using Reply = KeptWorkspace;
    TaskId id = 0;
    std::optional<std::string> branch = {};
    /// Answers with the bundle; the caller sends `TaskKept` once it has used that.
    bool here = false;
    bool pr = false;
    std::optional<std::string> to = {};
    bool untracked = false;
    /// The caller is on the head's computer, and does as for `here` if the task's repo is there.
    bool takes_bundle = false;
    /// For `pr`.
    std::optional<PullOptions> pull = {};
};
PASTOR_JSON(TaskKeep);

/// Has the head look at a task's pull request now, and answers once it has.
struct TaskFollow {
    static constexpr const char* kName = "task.follow";
    static constexpr std::array kRequired{"id"};
    using Reply = TaskRow;
    TaskId id = 0;
    bool stop = false;
    /// How many it may start from now on.
    std::optional<int> rounds = {};
    std::optional<Seconds> delay = {};
    Limits limits = {};
};
PASTOR_JSON(TaskFollow);

struct TaskKept {
    static constexpr const char* kName = "task.kept";
    static constexpr std::array kRequired{"id", "as"};
    using Reply = WorkspaceRow;
    TaskId id = 0;
    std::string as = {};
    /// The last commit of what was kept.
    std::optional<std::string> tip = {};
};

PASTOR_JSON(TaskKept);

/// The caller could not use the bundle that `TaskKeep` gave it.
struct TaskNotKept {
    static constexpr const char* kName = "task.not_kept";
    static constexpr std::array kRequired{"id", "why"};
    using Reply = WorkspaceRow;
    TaskId id = 0;
    std::string why = {};
    /// The last commit of what was not kept.
    std::optional<std::string> tip = {};
};
PASTOR_JSON(TaskNotKept);

struct TaskDiscard {
    static constexpr const char* kName = "task.discard";
    static constexpr std::array kRequired{"id"};
    using Reply = WorkspaceRow;
    TaskId id = 0;
};
PASTOR_JSON(TaskDiscard);

}  // namespace pastor::api
