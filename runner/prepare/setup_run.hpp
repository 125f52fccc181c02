#pragma once

#include "core/base/loop.hpp"
#include "runner/round/journal.hpp"

namespace pastor {

/// The plan for the set-up of `task`: a script under the task's walls and denies, with the hosts
/// and the secrets that are the set-up's alone. It is given none of the agent's variables.
Plan plan_setup(const Plan& task, const Recipe& recipe, bool with_secrets);

/// A set-up while it runs. A second keeper runs it, just as it would any script, and this passes on
/// what that reports and what a person answers.
class SetupRun {
public:
    using Done = std::function<void(const event::Ended&)>;

    SetupRun(Loop& loop, const RoundFolder& round, const Plan& plan, const StringMap& login,
             bool on_head_machine, Journal& journal, Done done);
    SetupRun(const SetupRun&) = delete;
    SetupRun& operator=(const SetupRun&) = delete;
    ~SetupRun();

    void tell(const Order& order) { line_->write(encode(order)); }

private:
    void pass_on_events();
    void on_keeper_gone();

    RoundFolder folder_;
    Journal& journal_;
    Done done_;
    pid_t keeper_ = 0;
    std::optional<JournalReader> events_;
    std::optional<event::Ended> ended_;
    std::optional<Stream> line_;
};

}  // namespace pastor
