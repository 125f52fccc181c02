#pragma once

#include <set>

#include "core/base/shared.hpp"
#include "core/protocol/frames.hpp"
#include "core/tasks/setup.hpp"
#include "core/tasks/summary.hpp"

namespace pastor {

/// A `waiting` task has started, and is back in the queue because its model cannot be used for now.
enum class State { queued, starting, running, blocked, waiting, done, failed, stale, closed };
constexpr auto names(State) {
    return std::array{"queued", "starting", "running", "blocked", "waiting",
                      "done",   "failed",   "stale",   "closed"};
}

/// What a blocked task waits for.
enum class Block { trust, approval, question, input };
constexpr auto names(Block) { return std::array{"trust", "approval", "question", "input"}; }

/// The job of a task that a person started.
constexpr std::string_view kManualJob = "run";

struct Approval {
    event::Asked asked;
    /// Kept until the keeper confirms it, so that it can be sent again after a break.
    std::optional<order::Answer> answer;
    /// The approver has yet to answer it or to pass it on to a person.
    bool with_model = false;
};
PASTOR_JSON(Approval);

/// One prompt's run, from the queue to its end.
struct Round {
    int number = 0;
    /// Chosen on entering the queue, so that a head restored from a copy asks for the same one.
    std::string launch;
    Time queued_at;
    /// What its agent shows the gateway. It is good only while the round is placed.
    std::string token;
    /// True from being given to a machine until that machine reports the end. It holds a slot.
    bool placed = false;
    /// The machine's `Hello::instance` and its address when the round was given to it.
    std::string instance;
    std::string endpoint;
    /// The last event applied, and the size of all events so far.
    std::int64_t seq = 0;
    std::int64_t bytes = 0;
    /// Whether the agent took this round's prompt into its conversation.
    bool delivered = false;
    std::vector<Approval> approvals;
    /// The hosts that a person has opened to its sandbox.
    Strings opened;
    std::optional<Walls> walls;
    std::optional<std::string> agent_version;
    Strings warnings;
    std::optional<Time> silent_since;
    bool idle = false;
    /// Why the head is stopping it, which stands in place of the end that its machine reports.
    std::optional<event::Ended> halt;
    /// Its link has been down since its model last answered.
    bool cut_off = false;
    /// Why each machine that was tried could not start it.
    StringMap passed_over;
};
PASTOR_JSON(Round);

/// The copies of one task that went to each machine. Their ids follow one another.
struct FanOut {
    TaskId first = 0;
    TaskId last = 0;
};
PASTOR_JSON(FanOut);

struct Task {
    TaskId id = 0;
    std::string job{kManualJob};
    Request request;
    /// The item's title, or the prompt's first line. Items and prompts themselves stay in the
    /// store.
    std::string title;
    std::optional<std::string> description;
    /// A user's name, or "job NAME".
    std::string started_by;
    std::optional<TaskId> retry_of;
    std::optional<FanOut> fan_out;
    std::string flock;
    Priority priority = Priority::normal;
    std::string priority_from;
    /// Those in force when it was submitted. They hold even if the config loses them meanwhile.
    Shared<Rules> standing_denies;
    Shared<Rules> standing_asks;
    /// A forecast until the task is placed.
    Shared<Setup> setup;

    State state = State::queued;
    std::optional<Block> block;
    /// Why it failed or what it waits for.
    std::optional<std::string> error;
    std::optional<std::string> machine;
    /// When `machine` is a pool: the machine that it made for this task.
    std::optional<std::string> lease;
    Round round;
    /// Above `round.number` when follow-ups wait their turn.
    int last_round = 0;
    std::optional<std::string> conversation;
    std::optional<Workspace> workspace;
    std::optional<Summary> summary;
    std::optional<Usage> usage;
    /// What it had used when a person last gave it new limits.
    Usage written_off;
    /// How often in a row it has been `waiting` with no reply from its model in between.
    int waits = 0;
    std::optional<int> exit_code;
    /// Whether a person has looked at it since it finished.
    bool seen = false;

    Time created_at;
    Time updated_at;
    std::optional<Time> started_at;
    std::optional<Time> finished_at;

    bool finished() const { return state >= State::done; }
    bool awaits_machine() const {
        return state == State::queued || state == State::waiting || block == Block::trust;
    }
    /// Finished as far as the head is concerned, while its machine has yet to confirm the stop.
    bool stopping() const { return finished() && round.placed; }
    /// Whether the head still has something to do for it.
    bool live() const { return !finished() || round.placed; }
    /// What the link that leads to it is called. Only once it has a machine.
    const std::string& host() const { return lease ? *lease : machine.value(); }
    bool is_on(const std::string& link) const { return machine && host() == link; }
    std::string branch() const {
        return request.branch.value_or(workspace && !workspace->checkout.branch.empty()
                                           ? workspace->checkout.branch
                                           : default_branch_of(id));
    }
    Usage counted() const { return usage.value_or(Usage{}).beyond(written_off); }
    /// Why its own limits let it go no further.
    std::optional<std::string> overspent(const Limits& limits) const;
    bool has_summary_for_round() const { return summary && summary->round == round.number; }
};
PASTOR_JSON(Task);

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
