#pragma once

#include "core/api/task_queries.hpp"
#include "core/protocol/task_files.hpp"

// Starting and steering tasks. Most answer with the task's row, once the queue has moved.
namespace pastor::api {

/// A pull request for a new task to push to and follow.
struct Adoption {
    std::int64_t number = 0;
    /// The address of its repository, if the user named it.
    std::optional<std::string> to = {};
    /// That of the task's repo, if the caller can read it.
    std::string origin = {};
};
PASTOR_JSON(Adoption);

struct TaskRun {
    static constexpr const char* kName = "task.run";
    using Reply = TaskRow;
    Request request = {};
    std::string prompt = {};
    std::optional<std::string> description = {};
    /// A caller that got no answer sends the same token again, and gets the same task.
    std::optional<std::string> token = {};
    bool brief = false;
    std::vector<Attachment> attachments = {};
    /// A repo's table, which stands in place of `request.repo` if it exists.
    std::optional<std::string> repo_name = {};
    /// The user is in a repo that the task does not get, and may not know why.
    bool is_in_repo = false;
    std::vector<TaskId> after = {};
    std::optional<TaskId> from = {};
    std::optional<Adoption> adopt = {};
};
PASTOR_JSON(TaskRun);

/// A copy on every matching machine.
struct TaskRunEach : TaskRun {
    static constexpr const char* kName = "task.run_each";
    using Reply = std::vector<TaskRow>;
};

/// All or none. The reply has the first id and the last.
struct TaskRunBatch : TaskRun {
    static constexpr const char* kName = "task.run_batch";
    using Reply = FanOut;
    /// For each task: its "line", its "prompt", a merge patch of `request` or `description`, and
    /// its "name", "after", "from" and "check".
    Json entries = {};
    /// What errors call the source of the lines.
    std::string file = {};
};
PASTOR_JSON(TaskRunBatch);

/// All or none: a task for each repo, or so many tries for each.
struct TaskRunSpread : TaskRun {
    static constexpr const char* kName = "task.run_spread";
    using Reply = std::vector<TaskRow>;
    /// Each with the name of the table that stands in its place if it exists.
    std::vector<std::pair<std::string, std::optional<std::string>>> repos = {};
    int tries = 0;
    /// The tries take these in turn.
    Strings agents = {};
    Strings models = {};
};
PASTOR_JSON(TaskRunSpread);

struct DryRunPlan : TaskPlan {
    /// Null in place of the row's.
    std::nullptr_t id = {};
    bool dry_run = false;
    Strings matching_machines = {};
};
PASTOR_JSON(DryRunPlan);

struct TaskDryRun : TaskRun {
    static constexpr const char* kName = "task.dry_run";
    using Reply = DryRunPlan;
};

struct TaskRetry {
    static constexpr const char* kName = "task.retry";
    static constexpr std::array kRequired{"id"};
    using Reply = TaskRow;
    TaskId id = 0;
    std::optional<std::string> token = {};
    bool brief = false;
};
PASTOR_JSON(TaskRetry);

struct TaskSend {
    static constexpr const char* kName = "task.send";
    static constexpr std::array kRequired{"id"};
    using Reply = TaskRow;
    TaskId id = 0;
    /// Required unless there are `keys`.
    std::optional<std::string> text = {};
    /// For a terminal, in place of Enter.
    std::optional<Strings> keys = {};
    /// Stops the round that is running.
    bool now = false;
    bool brief = false;
    /// A caller that got no answer sends the same token again, and the text is said once.
    std::optional<std::string> token = {};
};
PASTOR_JSON(TaskSend);

struct TaskResume {
    static constexpr const char* kName = "task.resume";
    static constexpr std::array kRequired{"id"};
    using Reply = TaskRow;
    TaskId id = 0;
    std::optional<Seconds> timeout = {};
    Limits limits = {};
    bool brief = false;
};
PASTOR_JSON(TaskResume);

/// To a request for approval.
struct TaskAnswer {
    static constexpr const char* kName = "task.answer";
    static constexpr std::array kRequired{"id", "allow"};
    using Reply = TaskRow;
    TaskId id = 0;
    bool allow = false;
    /// Empty for the task's oldest.
    std::string request = {};
    std::string reason = {};
    bool brief = false;
};
PASTOR_JSON(TaskAnswer);

struct TaskDone {
    static constexpr const char* kName = "task.done";
    static constexpr std::array kRequired{"id"};
    using Reply = TaskRow;
    TaskId id = 0;
    std::optional<std::string> summary = {};
    bool brief = false;
    /// Only a reviewer's keeper takes this.
    std::optional<std::string> verdict = {};
    std::optional<std::string> title = {};
};
PASTOR_JSON(TaskDone);

/// Has a task that waits for trust run in a sandbox, which needs none.
struct TaskSandbox {
    static constexpr const char* kName = "task.sandbox";
    static constexpr std::array kRequired{"id"};
    using Reply = TaskRow;
    TaskId id = 0;
    bool brief = false;
};
PASTOR_JSON(TaskSandbox);

/// Trusts the repo of a task that waits for that, on one of the machines that it waits for.
struct TaskTrust {
    static constexpr const char* kName = "task.trust";
    static constexpr std::array kRequired{"id", "machine"};
    using Reply = TaskRow;
    TaskId id = 0;
    std::string machine = {};
};
PASTOR_JSON(TaskTrust);

struct TaskPriority {
    static constexpr const char* kName = "task.priority";
    static constexpr std::array kRequired{"id", "priority"};
    using Reply = TaskRow;
    TaskId id = 0;
    std::string priority = {};
    bool brief = false;
};
PASTOR_JSON(TaskPriority);

/// Answers once the machine has confirmed the stop, unless it cannot.
struct TaskClose {
    static constexpr const char* kName = "task.close";
    static constexpr std::array kRequired{"id"};
    static constexpr bool kRepeatable = true;
    using Reply = TaskRow;
    TaskId id = 0;
    bool brief = false;
};
PASTOR_JSON(TaskClose);

struct ClosedTasks {
    std::vector<TaskId> closed = {};
};
PASTOR_JSON(ClosedTasks);

struct TaskCloseUnfinished {
    static constexpr const char* kName = "task.close_unfinished";
    static constexpr std::array kRequired{"ranges"};
    using Reply = ClosedTasks;
    TaskRanges ranges = {};
};
PASTOR_JSON(TaskCloseUnfinished);

}  // namespace pastor::api
