#pragma once

#include "runner/round/journal.hpp"

namespace pastor {

/// What `pastor` can do inside a task: describe, read and finish that task, and nothing else.
/// Requests and replies have the shape of the head's.
class TaskRequests {
public:
    TaskRequests(const Plan& plan, Journal& journal) : plan_(plan), journal_(journal) {}

    /// Nothing for a request to pass on to the head.
    std::optional<std::string> answer(const Json& request);

    /// The last one that was handed in, not yet redacted.
    const std::string& title() const { return title_; }

private:
    Json handle(const Json& request);
    Json hand_in(const Json& request);
    Json description() const;

    const Plan& plan_;
    Journal& journal_;
    int summaries_ = 0;
    std::string title_;
};

}  // namespace pastor
