#pragma once

#include "core/api/task_row.hpp"

// Reading tasks. `brief` in a request cuts each prompt and item, for a table.
namespace pastor::api {

struct TaskPage {
    std::vector<TaskRow> tasks = {};
    /// Where the next page begins; nothing at the end.
    std::optional<TaskId> before = {};
    /// How many `short_queue` and `short_unread` left out.
    std::int64_t more_queued = 0;
    IfSet<std::int64_t> more_unread = {};
};
PASTOR_JSON(TaskPage);
TaskPage for_agents(const TaskPage& whole);

/// Newest first: live tasks, and finished ones that nobody has looked at.
struct TaskList {
    static constexpr const char* kName = "task.list";
    using Reply = TaskPage;
    bool all = false;
    std::vector<State> states = {};
    std::optional<std::string> flock = {};
    std::optional<std::string> machine = {};
    std::optional<std::string> job = {};
    std::optional<TaskId> before = {};
    /// With no filter: only the newest of a long queue, and of many unread tasks.
    bool short_queue = false;
    bool short_unread = false;
    bool brief = false;
};
PASTOR_JSON(TaskList);

/// A list with more filters. It has its own name, so that an older head refuses it and does not
/// ignore them.
struct TaskSearch : TaskList {
    static constexpr const char* kName = "task.search";
    std::string grep = {};
    /// A path, its last part, or the name of a repo's table.
    std::optional<std::string> repo = {};
    std::optional<Time> since = {};
    /// Only those whose change waits to be kept or discarded.
    bool unkept = false;
    std::optional<int> limit = {};
};
PASTOR_JSON(TaskSearch);

struct EnforcementRow {
    std::string restriction = {};
    std::string by = {};
    std::optional<std::string> gap = {};
};
PASTOR_JSON(EnforcementRow);

/// A task's row with each setting's origin, its plan, and what enforces each restriction.
struct TaskPlan : TaskRow {
    std::string kind = {};
    StringMap origins = {};
    /// By key, the settings that are set and have no field of their own.
    IfSet<Json> settings = {};
    Lists rules = {};
    bool risky_list = false;
    /// Nothing for a task that uses no model.
    std::optional<Limits> limits = {};
    std::optional<std::string> agent_version = {};
    Strings warnings = {};
    Strings writable = {};
    std::string approvals = {};
    Seconds approval_timeout_secs = {};
    /// "pending" is for a task that will have it if its machine can.
    enum class Guard { off, pending, unavailable, on };
    Name<Guard> guard = {};
    Strings pass_env = {};
    Strings no_touch = {};
    /// The `[sandbox]` keys, if it runs in one.
    Json sandbox = {};
    std::vector<EnforcementRow> enforcement = {};
    Strings argv = {};
    StringMap env = {};
    Name<SummaryPolicy> summary_policy = {};
    /// For a task that was routed to find out: why it waits, or null if it is about to start.
    IfSet<std::optional<std::string>> why = {};
};
constexpr auto names(TaskPlan::Guard) { return std::array{"off", "pending", "unavailable", "on"}; }
PASTOR_JSON(TaskPlan);

struct RoundRow {
    int number = 0;
    Name<RoundKind> kind = {};
    Name<RoundCause> cause = {};
    /// For a run of checks: what they ran on.
    IfSet<Name<CheckSubject>> subject = {};
    std::optional<std::string> machine = {};
    std::optional<Timestamp> queued_at = {};
    std::optional<Timestamp> started_at = {};
    std::optional<Timestamp> ended_at = {};
    std::optional<Seconds> duration_secs = {};
    /// The state in which it left its task.
    std::optional<Name<State>> state = {};
    std::optional<std::string> error = {};
    std::optional<int> exit_code = {};
    std::optional<Usage> usage = {};
};
PASTOR_JSON(RoundRow);

struct TaskDescription : TaskPlan {
    std::vector<SummaryRow> summaries = {};
    std::vector<RoundRow> rounds = {};
    /// Its last lines.
    std::string pane = {};
};
PASTOR_JSON(TaskDescription);
TaskDescription for_agents(const TaskDescription& whole);

/// What a keeper answers when its own task asks to be described. It has no "spec".
struct OwnDescription {
    TaskId id = 0;
    std::string state = {};
    std::string job = {};
    std::string flock = {};
    std::string machine = {};
    std::string agent = {};
    std::string profile = {};
    std::string mode = {};
    std::string isolation = {};
    std::string repo = {};
    std::string timeout = {};
    int round = 0;
    Lists rules = {};
};
PASTOR_JSON(OwnDescription);

struct TaskDescribe {
    static constexpr const char* kName = "task.describe";
    static constexpr std::array kRequired{"id"};
    using Reply = TaskDescription;
    TaskId id = 0;
    /// Leaves it unread.
    bool peek = false;
    bool brief = false;
};
PASTOR_JSON(TaskDescribe);

struct TaskOutput {
    TaskId id = 0;
    Name<State> state = {};
    std::string text = {};
};
PASTOR_JSON(TaskOutput);
TaskOutput for_agents(const TaskOutput& whole);

constexpr std::size_t kDefaultLines = 40;

struct TaskRead {
    static constexpr const char* kName = "task.read";
    static constexpr std::array kRequired{"id"};
    using Reply = TaskOutput;
    TaskId id = 0;
    std::size_t lines = kDefaultLines;
    bool peek = false;
};
PASTOR_JSON(TaskRead);

/// How one copy of a fan-out went.
struct ResultRow {
    enum class Result { pending, pass, fail };
    TaskId id = 0;
    std::optional<std::string> machine = {};
    Name<State> state = {};
    Name<Result> result = {};
    std::optional<std::string> note = {};
};
constexpr auto names(ResultRow::Result) { return std::array{"pending", "pass", "fail"}; }
PASTOR_JSON(ResultRow);

/// Of the task and every copy that was fanned out with it.
struct TaskResults {
    static constexpr const char* kName = "task.results";
    static constexpr std::array kRequired{"id"};
    using Reply = std::vector<ResultRow>;
    TaskId id = 0;
};
PASTOR_JSON(TaskResults);

}  // namespace pastor::api
