#pragma once

#include "head/connectors/services.hpp"

namespace pastor {

/// Runs the steps that head/state/outbox.hpp asks for, and stores their results.
class OutboxSender {
public:
    /// `wake` asks for another `poll` soon.
    OutboxSender(JobServices& services, std::function<void()> wake)
        : services_(services), wake_(std::move(wake)) {}

    /// Starts what is due, and returns when more will be. Not inside a transaction.
    std::optional<Time> poll(Time now);

private:
    void send(const OutboxEntry& entry);
    void start(const OutboxEntry& entry, const Connector& connector, const Step& step,
               std::string input);
    void end(const OutboxEntry& entry, const std::optional<StepFailure>& failure);

    JobServices& services_;
    std::function<void()> wake_;
    /// By lane.
    std::map<std::string, std::unique_ptr<RunningStep>> running_;
};

}  // namespace pastor
