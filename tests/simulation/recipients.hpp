#pragma once

#include <list>
#include <tuple>

#include "head/connectors/step.hpp"
#include "head/state/ledger.hpp"

namespace pastor::simulation {

/// One thing that the head owes: an event's type for a hook, or else the name of a step.
struct Debt {
    std::string what;
    TaskId task = 0;

    bool operator==(const Debt&) const = default;
    bool operator<(const Debt& other) const {
        return std::tie(what, task) < std::tie(other.what, other.task);
    }
};

/// A model of the connectors' steps and of the servers behind them, which holds the outbox to its
/// promises. It learns of what is owed from the history, and never from the outbox.
class Recipients {
public:
    struct Step : RunningStep {
        Step(Recipients& owner, Debt owed, std::string its_lane, StepHandlers its_handlers);
        ~Step() override { recipients.running.remove(this); }

        Recipients& recipients;
        Debt debt;
        std::string lane;
        StepHandlers handlers;
    };

    /// Its cause has committed.
    void owe(const Debt& debt, bool needs_review = false);
    void on_released(const Debt& debt) { in_review_.erase(debt); }
    void on_dropped(const Debt& debt) { dropped_.insert(debt); }
    /// The head has given up on a hook, so later ones may pass it.
    void on_hook_failed() { hooks_.clear(); }

    std::unique_ptr<RunningStep> start(const StepRequest& request, StepHandlers handlers);
    /// The other side has it, whatever the step goes on to say.
    void accept(const Debt& debt);

    /// Once faults have stopped and nothing moves.
    void check_end() const;

    std::list<Step*> running;

private:
    std::set<Debt> owed_;
    std::set<Debt> in_review_;
    std::set<Debt> dropped_;
    std::set<Debt> accepted_;
    /// In the order of their events.
    std::vector<Debt> hooks_;
};

}  // namespace pastor::simulation
