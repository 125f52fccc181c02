#pragma once

#include "core/api/wire.hpp"
#include "core/forge/states.hpp"
#include "core/tasks/task.hpp"

// A task as users see it, in replies and in events.
namespace pastor::api {

/// The first and last id of each.
using TaskRanges = std::vector<std::pair<TaskId, TaskId>>;

struct SpecRow {
    std::string agent = {};
    Strings agent_args = {};
    std::optional<std::string> repo = {};
    bool worktree = false;
    std::optional<std::string> ref = {};
    std::optional<std::string> branch = {};
    std::optional<std::string> machine = {};
    Strings tags = {};
    Seconds timeout_secs = {};
    IfSet<Strings> allow = {};
    IfSet<Strings> deny = {};
};
PASTOR_JSON(SpecRow);

struct WorkspaceRow {
    TaskId task = 0;
    std::optional<std::string> machine = {};
    Name<Workspace::State> state = {};
    /// Nothing once its machine is gone.
    std::optional<std::string> path = {};
    std::string branch = {};
    std::string base = {};
    std::string tip = {};
    std::string stat = {};
    Strings remarks = {};
    std::int64_t disk_bytes = 0;
    Strings left = {};
    bool stays = false;
    std::optional<std::string> kept_as = {};
    std::optional<std::string> error = {};
    /// `path` holds only the files that differ from a prepared checkout.
    bool is_overlay = false;
    /// Someone has asked to keep it, and its machine has yet to do its part.
    bool keeping = false;
    /// Its bundle is awaited for a client, which has to ask again if it has not waited.
    bool fetching = false;
};
PASTOR_JSON(WorkspaceRow);

/// What a sandbox uses, against its limits.
struct ResourcesRow {
    TaskId task = 0;
    std::optional<std::string> machine = {};
    std::int64_t memory = 0;
    std::optional<std::int64_t> memory_limit = {};
    int cpu_percent = 0;
    std::optional<std::int64_t> cpus = {};
    int pids = 0;
    std::optional<std::int64_t> pids_limit = {};
};
PASTOR_JSON(ResourcesRow);

struct SummaryRow {
    int round = 0;
    Name<Summary::Outcome> outcome = {};
    std::string text = {};
    Name<Summary::Source> source = {};
    Timestamp at = {};
    std::optional<std::string> title = {};

    bool operator==(const SummaryRow&) const = default;
};
PASTOR_JSON(SummaryRow);

/// A request that waits for a person.
struct ApprovalRow {
    std::string request = {};
    std::string tool = {};
    std::string detail = {};
    std::string folder = {};
    std::string rule = {};
    Strings notes = {};
    Timestamp expires_at = {};

    bool operator==(const ApprovalRow&) const = default;
};
PASTOR_JSON(ApprovalRow);

struct CheckRow {
    std::string command = {};
    bool passed = false;
    /// Nothing if it did not finish.
    std::optional<int> exit_code = {};
    /// The agent's round whose change it ran on.
    int round = 0;
    /// For one that failed, if that is known.
    std::optional<bool> base_passed = {};
};
PASTOR_JSON(CheckRow);

struct ProofRow {
    Strings findings = {};
    /// The first few of the base's tests that were edited or deleted.
    Strings changed_tests = {};
    /// Nothing where there was no need to try.
    std::optional<bool> old_tests_pass = {};
    std::optional<bool> new_tests_pass_without_fix = {};
    std::optional<std::string> error = {};
};
PASTOR_JSON(ProofRow);

struct ReviewRow {
    std::optional<TaskId> task = {};
    std::string agent = {};
    std::optional<Name<ReviewVerdict>> verdict = {};
    std::string text = {};
    int round = 0;
    /// Of all of the task's reviews.
    std::optional<Usage> usage = {};
};
PASTOR_JSON(ReviewRow);

/// The pull request that a task pushes to, as it was at the last look.
struct PullRow {
    std::string url = {};
    std::int64_t number = 0;
    Name<ThreadState> state = {};
    bool draft = false;
    std::string branch = {};
    std::string base = {};
    std::string head = {};
    Name<CiState> ci = {};
    Strings fails_on_base = {};
    bool conflict = false;
    /// What starts a round, besides a mention. Empty once following has ended.
    Strings follow = {};
    /// Why it has.
    std::optional<std::string> ended = {};
    int rounds = 0;
    int follow_rounds = 0;
    /// A person has pushed to it.
    bool stands_back = false;
    int waiting_comments = 0;
    /// Why it needs a person.
    std::optional<std::string> need = {};
    Strings warnings = {};
    std::optional<Timestamp> looked_at = {};
};
PASTOR_JSON(PullRow);

struct TaskRow {
    TaskId id = 0;
    std::string job = {};
    /// Whatever its job's connector gave.
    Json item = {};
    std::string prompt = {};
    std::optional<std::string> machine = {};
    std::optional<std::string> pool_machine = {};
    std::string flock = {};
    Name<State> state = {};
    std::optional<Name<Block>> blocked_on = {};
    std::optional<std::string> error = {};
    /// Why `state` may not be the whole truth.
    std::optional<std::string> caveat = {};
    Name<Priority> priority = {};
    std::optional<std::int64_t> queue_pos = {};
    std::string started_by = {};
    std::optional<TaskId> retry_of = {};
    std::optional<FanOut> fan_out = {};
    std::optional<std::string> model = {};
    std::optional<std::string> profile = {};
    std::optional<Name<Mode>> mode = {};
    Name<Isolation> isolation = {};
    bool interactive = false;
    bool has_terminal = false;
    Strings fallback = {};
    std::optional<std::string> provider = {};
    std::optional<Timestamp> silent_since = {};
    std::string title = {};
    std::string description = {};
    /// "prompt" or "item" when `description` is only the title; else the layer that gave it.
    std::string description_from = {};
    std::string agent_name = {};
    int round = 0;
    int follow_ups = 0;
    std::optional<int> exit_code = {};
    Timestamp created_at = {};
    std::optional<Timestamp> started_at = {};
    std::optional<Timestamp> finished_at = {};
    Timestamp updated_at = {};
    Seconds age_secs = {};
    SpecRow spec = {};
    IfSet<WorkspaceRow> workspace = {};
    IfSet<ResourcesRow> resources = {};
    IfSet<Usage> usage = {};
    IfSet<SummaryRow> summary = {};
    IfSet<ApprovalRow> approval = {};
    std::vector<TaskId> after = {};
    std::optional<TaskId> from = {};
    std::optional<FanOut> tries = {};
    /// While it is under way: "check" or "review", if it is not the agent's turn.
    std::optional<Name<RoundKind>> stage = {};
    /// Whether the change that it has now has passed. Nothing if it has no check and no review.
    std::optional<bool> verified = {};
    /// The latest checks, proof and review were of another change than it has now.
    bool checks_outdated = false;
    /// Of every round, the oldest first.
    std::vector<CheckRow> checks = {};
    std::optional<ProofRow> proof = {};
    std::optional<ReviewRow> review = {};
    IfSet<PullRow> pull = {};
    // Always null. Older scripts look for these keys.
    std::nullptr_t role = {};
    std::nullptr_t workspace_id = {};
    std::nullptr_t pane_id = {};
};
PASTOR_JSON(TaskRow);

// Allow-lists. A new field is hidden from each of these readers until its function names it.

/// For a connector that the task does not belong to: no text that a person or an agent wrote.
TaskRow for_connectors(const TaskRow& whole);
SummaryRow for_connectors(const SummaryRow& whole);

/// For an agent on another machine of the task's flock.
TaskRow for_other_machines(const TaskRow& whole);

/// For an agent that may read the task.
TaskRow for_agents(const TaskRow& whole);
SummaryRow for_agents(const SummaryRow& whole);

}  // namespace pastor::api
