#pragma once

#include "head/connectors/services.hpp"
#include "head/state/outbox.hpp"

namespace pastor {

/// Runs the steps that head/state/outbox.hpp asks for, and stores their results.
class OutboxSender {
public:
    /// `wake` asks for another `poll` soon.
    OutboxSender(JobServices& services, std::function<void()> wake)
        : services_(services), wake_(std::move(wake)) {}

    /// Starts what is due, and returns when more will be. Not inside a transaction.
    std::optional<Time> poll(Time now);

    /// Whether its step is running.
    bool is_sending(std::int64_t id) const;

private:
    struct Running {
        std::int64_t entry;
        std::unique_ptr<RunningStep> step;
    };

    Connector connector_for(const OutboxEntry& entry) const;
    void send(const OutboxEntry& entry);
    void start(const OutboxEntry& entry, const Connector& connector, outbox::Attempt attempt);
    void end(const OutboxEntry& entry, const std::optional<StepFailure>& failure);

    JobServices& services_;
    std::function<void()> wake_;
    /// By lane.
    std::map<std::string, Running> running_;
};

}  // namespace pastor
