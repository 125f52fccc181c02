#pragma once

#include "head/connectors/forge_tokens.hpp"
#include "head/state/poll_run.hpp"

namespace pastor {

struct PollResult {
    /// There was a repo to ask about.
    bool has_polled = false;
    /// The tasks that got a round.
    std::vector<TaskId> continued = {};
    /// The last failure, whose text names its repo; and the last warning.
    std::optional<StepFailure> failure = {};
    std::optional<std::string> warning = {};
};

/// Polls each of a poller's repos in turn: runs the step, and gives each line a transaction.
class PollDriver {
public:
    /// `commit` runs a transaction. `on_end` may destroy this.
    PollDriver(JobServices& services, Poller poller,
               std::function<void(const std::function<void()>&)> commit,
               std::function<void(const PollResult&)> on_end);

    /// Not inside a transaction. It may end at once.
    void start();

private:
    void poll_next();
    void poll(const ForgeRepo& repo);
    void take(const Json& line);
    void note_failure(const ForgeRepo& repo, StepFailure failure);

    JobServices& services_;
    Poller poller_;
    std::function<void(const std::function<void()>&)> commit_;
    std::function<void(const PollResult&)> on_end_;
    std::vector<ForgeRepo> repos_;
    std::optional<PollRun> run_;
    std::string bundle_;
    bool has_missed_a_mention_ = false;
    PollResult result_;
    std::unique_ptr<RunningStep> step_;
};

}  // namespace pastor
