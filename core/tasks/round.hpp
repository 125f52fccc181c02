#pragma once

#include "core/base/text.hpp"
#include "core/protocol/check_run.hpp"
#include "core/protocol/events.hpp"
#include "core/tasks/state.hpp"

namespace pastor {

/// What runs in a round.
enum class RoundKind {
    /// The task's agent or command.
    agent,
    /// A person's shell, in the workspace of another task.
    shell,
    /// The task's checks. It has the number of the agent's round whose change it is about.
    check,
    /// An agent that reads another task's change, and hands in a verdict.
    review,
    /// A person's command, on the change of another task.
    exec,
};
constexpr auto names(RoundKind) { return std::array{"agent", "shell", "check", "review", "exec"}; }

/// How the head treats the rounds of one kind.
struct RoundTraits {
    /// It counts against its machine's slots and its flock's cap.
    bool holds_slot;
    /// Its setup follows from its task's request, and is not a copy of another task's.
    bool owns_setup;
    /// It works in a workspace that is made for it, and thrown away.
    bool is_scratch;
    /// Its end is news for a person, and waits in the inbox.
    bool is_reported;
};

constexpr RoundTraits traits_of(RoundKind kind) {
    switch (kind) {
        case RoundKind::agent:
            break;
        case RoundKind::shell:
            // The task whose workspace it borrows may hold the machine's last slot.
            return {.holds_slot = false,
                    .owns_setup = false,
                    .is_scratch = false,
                    .is_reported = false};
        case RoundKind::check:
            return {
                .holds_slot = true, .owns_setup = true, .is_scratch = true, .is_reported = true};
        case RoundKind::review:
            return {
                .holds_slot = true, .owns_setup = true, .is_scratch = true, .is_reported = false};
        case RoundKind::exec:
            return {
                .holds_slot = true, .owns_setup = false, .is_scratch = true, .is_reported = false};
    }
    return {.holds_slot = true, .owns_setup = true, .is_scratch = false, .is_reported = true};
}

/// Why a round was queued. Release 1.0.0 did not record it, and its later rounds are `unknown`.
/// The last three come from a forge.
enum class RoundCause {
    unknown,
    prompt,
    follow_up,
    resume,
    wait,
    check,
    review,
    takeover,
    comment,
    ci,
    conflict
};
constexpr auto names(RoundCause) {
    return std::array{"unknown", "prompt",        "follow-up", "resume",
                      "wait",    "failed check",  "review",    "takeover",
                      "comment", "failed CI run", "conflict"};
}

struct RoundEnd {
    /// The state in which it left its task.
    State state = State::failed;
    std::optional<std::string> error;
    Time at;
};
PASTOR_JSON(RoundEnd);

/// One run on a machine, from the queue to its end. A task's rounds follow one another.
struct Round {
    int number = 0;
    RoundKind kind = RoundKind::agent;
    RoundCause cause = RoundCause::unknown;
    /// Chosen on entering the queue, so that a head restored from a copy asks for the same one.
    std::string launch;
    /// What its agent shows the gateway. It is good only while the round is placed.
    std::string token;
    /// Why each machine that was tried could not start it.
    StringMap passed_over;

    std::optional<std::string> machine;
    Time queued_at;
    std::optional<Time> started_at;
    std::optional<RoundEnd> end;
    std::optional<int> exit_code;
    /// The sandbox's limit that ended it, if one did.
    std::optional<SandboxLimit> exceeded;
    std::optional<Usage> usage;

    /// The last event applied, and the size of all events so far.
    std::int64_t seq = 0;
    std::int64_t bytes = 0;
    /// Whether the agent took this round's prompt into its conversation.
    bool delivered = false;
    std::optional<Walls> walls;
    std::optional<std::string> agent_version;
    Strings warnings;

    /// For a round of checks: what they run on, and how each has ended so far.
    CheckSubject subject = CheckSubject::change;
    std::vector<event::Checked> checked;
};
PASTOR_JSON(Round);

}  // namespace pastor
