#pragma once

#include "agents/adapter.hpp"
#include "runner/round/journal.hpp"

namespace pastor {

/// A round's open requests to a person. Each gets one answer, or expires to a refusal. They live
/// in the keeper, so neither a head's restart nor a lost link disturbs them.
class PendingApprovals {
public:
    /// `waiting` is told when the first one opens, and when the last one is over.
    PendingApprovals(Loop& loop, const Plan& plan, Journal& journal,
                     std::function<void(bool)> waiting)
        : loop_(loop), plan_(plan), journal_(journal), waiting_(std::move(waiting)) {}

    /// Returns the request's id. `answered` never runs before this returns.
    std::string ask(event::Asked asked, OnAnswer answered);

    /// These do nothing for a request that is over.
    void answer(const order::Answer& answer);
    void withdraw(const std::string& request);

private:
    struct Open {
        Open(Loop& loop, OnAnswer on_answer) : answered(std::move(on_answer)), expiry(loop) {}
        OnAnswer answered;
        Timer expiry;
    };

    void resolve(const std::string& request, event::Resolved::How how, const Answer& answer);

    Loop& loop_;
    const Plan& plan_;
    Journal& journal_;
    std::function<void(bool)> waiting_;
    std::map<std::string, Open> open_;
    int asked_ = 0;
};

}  // namespace pastor
