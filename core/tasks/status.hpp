#pragma once

#include <variant>

#include "core/protocol/frames.hpp"
#include "core/tasks/round.hpp"
#include "core/tasks/state.hpp"

namespace pastor {

/// A request of a running agent, from when it asks until its keeper says that it is over.
struct Approval {
    event::Asked asked;
    /// Kept until the keeper confirms it, so that it can be sent again after a break.
    std::optional<order::Answer> answer;
    /// The approver has yet to answer it or to pass it on to a person.
    bool with_model = false;

    bool awaits_person() const { return !answer && !with_model; }
};
PASTOR_JSON(Approval);

/// What the head knows of a round from when it is given to a machine until that machine reports
/// its end.
struct Placement {
    /// The machine's `Hello::instance` and its address when the round was given to it.
    std::string instance;
    std::string endpoint;
    std::vector<Approval> approvals = {};
    /// The hosts that a person has opened to its sandbox.
    Strings opened = {};
    std::optional<Time> silent_since = {};
    /// Why the head is stopping it, which stands in place of the end that its machine reports.
    std::optional<event::Ended> halt = {};
    /// A person has cut the round short, and the next is to have this cause.
    std::optional<RoundCause> interrupted_for = {};
    /// Its link has been down since its model last answered.
    bool cut_off = false;
    /// The machine's name now leads to another computer, which knows nothing of the round.
    bool stranded = false;
};
PASTOR_JSON(Placement);

struct TaskEnd {
    EndState state = EndState::failed;
    std::optional<std::string> error;
    Time at;
    /// For one that is closed: it had passed before that, so its children may start.
    bool had_passed = false;
};
PASTOR_JSON(TaskEnd);

// Where a task stands. Each case has only the fields that mean something in it.
namespace status {

struct Queued {
    static constexpr const char* kType = "queued";
    /// What keeps it from every machine until the config is edited.
    std::optional<std::string> obstacle = {};
};
PASTOR_JSON(Queued);

/// It is not yet in the queue, since it comes after other tasks.
struct AwaitingTasks {
    static constexpr const char* kType = "awaiting_tasks";
    /// Those that were not ready when they were last looked at.
    std::vector<TaskId> parents;
    /// Why it needs a person, such as that one of them failed.
    std::optional<std::string> obstacle = {};

    bool operator==(const AwaitingTasks&) const = default;
};
PASTOR_JSON(AwaitingTasks);

/// It has run, and is back in the queue because its model cannot be used for now.
struct Waiting {
    static constexpr const char* kType = "waiting";
    std::string why;
};
PASTOR_JSON(Waiting);

/// It is in the queue, and would run on any of `machines` if its repo were trusted there.
struct AwaitingTrust {
    static constexpr const char* kType = "awaiting_trust";
    Strings machines;
};
PASTOR_JSON(AwaitingTrust);

struct Starting {
    static constexpr const char* kType = "starting";
    Placement placement;
};
PASTOR_JSON(Starting);

/// Users see it as blocked while it is idle, or one of its approvals waits for a person.
struct Running {
    static constexpr const char* kType = "running";
    Placement placement;
    /// An interactive agent waits for its person's next word.
    bool idle = false;
};
PASTOR_JSON(Running);

/// Its round ended with a question.
struct AwaitingAnswer {
    static constexpr const char* kType = "awaiting_answer";
    std::string question;
    /// With what led up to it. Empty if its keeper is of an earlier release.
    std::string last_words = {};
};
PASTOR_JSON(AwaitingAnswer);

/// Another agent is reading its change.
struct AwaitingReview {
    static constexpr const char* kType = "awaiting_review";
    /// Zero until that task has been made.
    TaskId reviewer = 0;
};
PASTOR_JSON(AwaitingReview);

/// The head has ended it, and its machine has yet to confirm the stop.
struct Stopping {
    static constexpr const char* kType = "stopping";
    Placement placement;
    TaskEnd end;
};
PASTOR_JSON(Stopping);

struct Finished {
    static constexpr const char* kType = "finished";
    TaskEnd end;
};
PASTOR_JSON(Finished);

}  // namespace status

using Status =
    std::variant<status::Queued, status::Waiting, status::AwaitingTrust, status::Starting,
                 status::Running, status::AwaitingAnswer, status::AwaitingTasks,
                 status::AwaitingReview, status::Stopping, status::Finished>;

State state_of(const Status& status);
std::optional<Block> block_of(const Status& status);

/// Whether the router is to find it a machine.
bool is_in_queue(const Status& status);

/// The tasks that it waits for.
std::vector<TaskId> awaited_in(const Status& status);
/// Null unless a machine has its round.
const Placement* placement_of(const Status& status);
Placement* placement_of(Status& status);

/// Null unless it is stopping or finished.
const TaskEnd* end_of(const Status& status);

/// The oldest request that waits for a person; null if none does.
const Approval* first_for_person(const Status& status);

}  // namespace pastor
