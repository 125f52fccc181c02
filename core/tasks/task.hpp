#pragma once

#include <set>

#include "core/base/shared.hpp"
#include "core/tasks/round.hpp"
#include "core/tasks/setup.hpp"
#include "core/tasks/status.hpp"
#include "core/tasks/summary.hpp"
#include "core/tasks/verification.hpp"

namespace pastor {

/// The job of a task that a person started.
constexpr std::string_view kManualJob = "run";

/// The copies of one task that went to each machine. Their ids follow one another.
struct FanOut {
    TaskId first = 0;
    TaskId last = 0;
};
PASTOR_JSON(FanOut);

/// Once a task is submitted, only `step` changes it; see lifecycle.hpp.
struct Task {
    // What was asked for.
    TaskId id = 0;
    std::string job{kManualJob};
    Shared<Request> request;
    /// The item's title, or the prompt's first line. Items and prompts themselves stay in the
    /// store.
    std::string title;
    std::optional<std::string> description;
    /// A user's name, or "job NAME".
    std::string started_by;
    std::optional<TaskId> retry_of;
    std::optional<FanOut> fan_out;
    /// The tasks of one `--tries`, this one among them.
    std::optional<FanOut> tries;
    /// It starts once these have passed. `from` is among them, and hands over its change.
    std::vector<TaskId> after;
    std::optional<TaskId> from;
    /// For a shell: the task whose workspace it borrows.
    std::optional<Visit> visit;
    std::string flock;
    Priority priority = Priority::normal;
    std::string priority_from;
    /// Those in force when it was submitted. They hold even if the config loses them meanwhile.
    Shared<Rules> standing_denies;
    Shared<Rules> standing_asks;

    // Where it stands.
    Status status;
    /// The latest. The store has the earlier ones.
    Round round;
    /// Above `round.number` when follow-ups are waiting.
    int last_round = 0;
    /// A forecast until the task is placed.
    Shared<Setup> setup;
    std::optional<std::string> machine;
    /// When `machine` is a pool: the machine that it made for this task.
    std::optional<std::string> lease;
    /// The tasks that it comes after have let it go.
    bool is_released = false;
    /// What its next workspace is made from, and the summary that came with that.
    std::optional<Change> start;
    std::string handover;

    // What has come of it.
    std::optional<std::string> conversation;
    /// The head has a whole copy of it.
    bool has_saved_conversation = false;
    std::optional<Workspace> workspace;
    std::optional<Summary> summary;
    Verification verification;
    std::optional<Usage> usage;
    /// What it had used when a person last gave it new limits.
    Usage written_off;
    /// How often in a row it has been `waiting` with no reply from its model in between.
    int waits = 0;

    Time created_at;
    Time updated_at;
    std::optional<Time> started_at;

    State state() const { return state_of(status); }
    std::optional<Block> block() const { return block_of(status); }
    /// Why it failed or what it waits for, in words for a person.
    std::optional<std::string> error() const;

    bool awaits_machine() const { return is_in_queue(status); }
    /// Null unless a machine has its round.
    const Placement* placement() const { return placement_of(status); }
    bool placed() const { return placement() != nullptr; }
    /// True as soon as the head has ended it, though it may still be `stopping`.
    bool finished() const { return end_of(status) != nullptr; }
    bool stopping() const { return finished() && placed(); }
    /// Whether the head still has something to do for it.
    bool live() const { return !finished() || placed(); }
    std::optional<Time> finished_at() const;
    /// Whether it ended `done`, with no summary that says otherwise.
    bool has_passed() const;

    RoundTraits traits() const { return traits_of(round.kind); }
    bool holds_slot() const { return placed() && traits().holds_slot; }
    const std::vector<Approval>& approvals() const;
    std::optional<Time> silent_since() const;

    /// What the link that leads to it is called. Only once it has a machine.
    const std::string& host() const { return lease ? *lease : machine.value(); }
    bool is_on(const std::string& link) const { return machine && host() == link; }
    /// The task that its workspace belongs to.
    TaskId workspace_owner() const { return visit ? visit->host : id; }
    std::string branch() const;

    /// Whether it runs in the workspace of another task, or on that one's change.
    bool is_helper() const { return !traits().is_reported; }
    bool was_discarded() const {
        return workspace && workspace->state == Workspace::State::discarded;
    }
    /// Its work as it was last collected; nothing if it changed nothing.
    std::optional<Change> change() const;
    /// The commit of the repo itself that its workspace builds on.
    std::string foundation() const;
    /// From its settings, its repo's table and its repo's own file.
    Strings checks() const;
    Strings test_patterns() const;
    bool needs_verifying() const { return !is_helper() && (setup->review || !checks().empty()); }
    /// Whether the change that it has now has passed all that it has to.
    bool is_verified() const;
    /// With what its reviews have cost.
    Usage total_usage() const;
    Usage counted() const { return total_usage().beyond(written_off); }
    /// Why its own limits let it go no further.
    std::optional<std::string> overspent(const Limits& limits) const;
    /// Whether the prompt of a later round is waiting.
    bool has_follow_up() const { return last_round > round.number; }
    bool has_summary_for_round() const { return summary && summary->round == round.number; }
};
PASTOR_JSON(Task);

/// Such as "asks to use Bash(git push)".
std::string describe(const Approval& approval);

/// Usage to book to a task.
struct Charge {
    std::optional<std::string> provider;
    std::string model;
    Usage usage;
};

using Tasks = std::map<TaskId, Task>;

/// Pairs of a machine and a repo, as it was typed.
using TrustedRepos = std::set<std::pair<std::string, std::string>>;

}  // namespace pastor
