#pragma once

#include "core/tasks/task.hpp"

// All that can happen to a task. Text from a machine is cut to a sane length as it is applied.
namespace pastor {
namespace input {

// From a person or a job.

/// One more prompt has been stored, for a round after those that it has.
struct AddPrompt {};

struct QueueRound {
    RoundCause cause;
};
/// Stops its round, or ends its wait for a review, so that the next round begins at once.
struct Interrupt {
    RoundCause cause;
};
/// Has its change checked and reviewed again, with no round of its agent.
struct Verify {};
/// Its workspace is gone, so the next round gets a new one, and on a pool a new machine.
struct Rebuild {
    bool has_machine;
    /// What its pull request holds now, and that one's address. It then starts from there.
    std::optional<Change> pushed = {};
    std::string pull = {};
};

/// A stranger's text is about to reach it, so no later round may run uncontained.
struct RequireContainment {};

/// It waits for trust, and is to run under this stronger isolation instead.
struct Isolate {
    Shared<Setup> setup;
};

/// Each of the limits that is given counts from now.
struct Renew {
    std::optional<Seconds> timeout;
    Limits limits;
};

struct Prioritise {
    Priority priority;
};

/// For the request that it names, else the oldest that waits for a person.
struct Answer {
    order::Answer answer;
};

struct Summarise {
    std::string text;
    Summary::Source source;
    std::optional<ReviewVerdict> verdict = {};
    std::string title = {};
};

/// The head's own verdict. A round that is placed is told to stop.
struct Finish {
    EndState state;
    std::optional<std::string> error = {};
};

// From the tasks that it waits for.

struct AwaitTasks {
    status::AwaitingTasks status;
};
/// One of them has been started afresh under another id.
struct FollowRetry {
    TaskId parent;
    TaskId retry;
};
/// It enters the queue, with what it inherits.
struct Release {
    std::optional<Change> start = {};
    std::string handover = {};
    Lists rules = {};
    /// The least that it needs. The parent's machine may have given more than was foreseen.
    Isolation isolation = Isolation::none;
    /// The only machine that has the change.
    std::optional<std::string> pin = {};
};
struct AssignReviewer {
    TaskId reviewer;
};
struct Reviewed {
    Review review;
    std::optional<Usage> usage = {};
};

// From the router.

struct Place {
    std::string machine;
    std::optional<std::string> lease;
    Placement placement;
    Shared<Setup> setup;
};

struct Wait {
    std::string why;
    /// Nothing but an edit of the config can place it.
    bool never = false;
};

struct NeedTrust {
    Strings machines;
};

// From its machine.

/// The round has come to this event of its journal. `cost` counts against the round's size.
struct Progress {
    std::int64_t seq;
    std::int64_t cost;
};

/// The same, with what the event says.
struct Report {
    Progress progress;
    const RoundEvent& event;
};

struct EndRound {
    event::Ended ended;
    /// Its last lines, which are its summary if it has handed in none.
    std::string pane;
};

/// Ends a round whose model cannot be used for now, and queues the next.
struct Park {
    std::string why;
};

/// Its machine is known not to have started the round, which returns to the queue.
struct TakeBack {};

/// Its machine has a new link, and still has the round.
struct Reconnect {};

/// Its machine's name leads to another computer now.
struct Strand {};

// From the gateway and the approver.

struct Spend {
    Usage usage;
    /// The agent's own request got a reply.
    bool reached_model = false;
};

/// Stops a running round. `why` stands in place of the end that its machine will report.
struct Halt {
    event::Ended why;
};

/// The approver leaves a request to a person, and says why.
struct PassToPerson {
    std::string request;
    std::string note;
};

// About its workspace.

/// Its machine has a workspace for it, whose changes have not been collected.
struct OpenWorkspace {
    Checkout checkout;
};

struct Collect {
    event::Changed changes;
};

struct AskToKeep {
    PendingDelivery pending;
};

/// More of the diff has come, of a collection that keeping asked for.
struct DiffPiece {
    std::int64_t bytes;
};

/// The head knows the workspace as it is now, so the pending delivery can go on.
struct ReadyToKeep {};

struct BundlePiece {
    std::int64_t bytes;
    bool last;
};

struct WantBundle {};
struct LackBundle {
    std::string why;
};
/// The head has the bundle, and has queued any push that the pending delivery asked for.
struct HandOver {};

struct FailToKeep {
    std::string why;
};

/// Why its push waits in the outbox; nothing once it may go.
struct HoldPush {
    std::optional<std::string> why;
};

/// Its push was dropped from the outbox, so it waits for a decision again.
struct DropPush {};

/// Its machine has made the branch under this name.
struct NameBranch {
    std::string branch;
};

struct Keep {
    /// Such as "branch pastor/t-7 on desk", or a pull request's address.
    std::string as;
};

struct Discard {};

/// The workspace is gone, or it `stays`. `left` has a sentence for all that is worth knowing.
struct Remove {
    bool stays;
    Strings left;
};

/// Its removal is still owed.
struct FailToRemove {
    std::string why;
};

}  // namespace input

using AnyInput =
    std::variant<input::AddPrompt, input::QueueRound, input::Renew, input::Prioritise,
                 input::Answer, input::Summarise, input::Finish, input::Place, input::Wait,
                 input::NeedTrust, input::Progress, input::Report, input::EndRound, input::Park,
                 input::TakeBack, input::Reconnect, input::Strand, input::Spend, input::Halt,
                 input::PassToPerson, input::OpenWorkspace, input::Collect, input::AskToKeep,
                 input::DiffPiece, input::ReadyToKeep, input::BundlePiece, input::HandOver,
                 input::FailToKeep, input::HoldPush, input::DropPush, input::NameBranch,
                 input::Keep, input::Discard, input::Remove, input::FailToRemove, input::Interrupt,
                 input::Verify, input::Rebuild, input::AwaitTasks, input::FollowRetry,
                 input::Release, input::AssignReviewer, input::Reviewed, input::WantBundle,
                 input::LackBundle, input::RequireContainment, input::Isolate>;

/// A class of its own, so that a header can name it without paying for the variant.
struct TaskInput {
    template <typename Case>
    TaskInput(Case input)  // NOLINT(google-explicit-constructor)
        : value(std::in_place_type<Case>, std::move(input)) {}

    AnyInput value;
};

}  // namespace pastor
