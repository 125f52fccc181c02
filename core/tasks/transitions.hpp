#pragma once

#include "core/tasks/input.hpp"
#include "core/tasks/lifecycle.hpp"

namespace pastor {

/// What each input does to a task: the inside of `step`. An input with no case here does not
/// compile.
class Transitions {
public:
    Transitions(Task& task, Time now, StepEffects& effects)
        : task_(task), now_(now), effects_(effects) {}

    // In lifecycle.cpp.
    void operator()(const input::AddPrompt& added);
    void operator()(const input::QueueRound& queue);
    void operator()(const input::Interrupt& interrupt);
    void operator()(const input::Renew& renew);
    void operator()(const input::RequireContainment& require);
    void operator()(const input::Isolate& isolate);
    void operator()(const input::Prioritise& prioritise);
    void operator()(const input::Summarise& summarise);
    void operator()(const input::Finish& finish);
    void operator()(const input::Place& place);
    void operator()(const input::Wait& wait);
    void operator()(const input::NeedTrust& need);
    void operator()(const input::EndRound& end);
    void operator()(const input::Park& park);
    void operator()(const input::TakeBack& taken);

    // In chain_transitions.cpp.
    void operator()(const input::AwaitTasks& await);
    void operator()(const input::FollowRetry& follow);
    void operator()(const input::Release& release);

    // In verification_transitions.cpp.
    void operator()(const input::Verify& verify);
    void operator()(const input::AssignReviewer& assign);
    void operator()(const input::Reviewed& reviewed);

    // In round_transitions.cpp.
    void operator()(const input::Progress& progress);
    void operator()(const input::Report& report);
    void operator()(const input::Answer& given);
    void operator()(const input::PassToPerson& passed);
    void operator()(const input::Reconnect& reconnect);
    void operator()(const input::Strand& strand);
    void operator()(const input::Spend& spend);
    void operator()(const input::Halt& halt);

    // In workspace_transitions.cpp.
    void operator()(const input::OpenWorkspace& open);
    void operator()(const input::Collect& collect);
    void operator()(const input::AskToKeep& ask);
    void operator()(const input::DiffPiece& piece);
    void operator()(const input::ReadyToKeep& ready);
    void operator()(const input::BundlePiece& piece);
    void operator()(const input::WantBundle& want);
    void operator()(const input::LackBundle& lack);
    void operator()(const input::Rebuild& rebuild);
    void operator()(const input::HandOver& over);
    void operator()(const input::FailToKeep& failure);
    void operator()(const input::HoldPush& hold);
    void operator()(const input::DropPush& drop);
    void operator()(const input::NameBranch& name);
    void operator()(const input::Keep& keep);
    void operator()(const input::Discard& discard);
    void operator()(const input::Remove& removal);
    void operator()(const input::FailToRemove& failure);

private:
    static constexpr std::size_t kMaxReasonChars = 1000;
    /// The first 20 of a machine's sentences, each cut to that length.
    static Strings clipped(const Strings& sentences);

    Placement& placement();
    Workspace& workspace() { return task_.workspace.value(); }

    void leave_trust_hold();
    void close_round();
    void begin_round(Round next);
    void finish(EndState state, std::optional<std::string> error);
    /// Returns false unless nothing was started, and another start is worth trying.
    bool start_afresh(const event::Ended& ended);
    void end_agent_round(const input::EndRound& end);

    /// For an agent's round that has ended well. Returns false if there is nothing to verify.
    bool begin_verifying();
    void queue_checks(CheckSubject subject);
    void end_checks(const input::EndRound& end);
    void record_checks(const std::vector<event::Checked>& results);
    void record_base(const std::vector<event::Checked>& results);
    /// Takes the next step that the results so far call for.
    void go_on_verifying();
    void reject(std::string fault, RoundCause cause);

    void note_start(const event::Started& started);
    /// Any sign of life shows that a round has started.
    void run();
    void settle(Workspace::State state);

    Task& task_;
    Time now_;
    StepEffects& effects_;
};

}  // namespace pastor
