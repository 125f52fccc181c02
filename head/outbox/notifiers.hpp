#pragma once

#include "core/base/alarm.hpp"
#include "head/connectors/services.hpp"

namespace pastor {

/// What notifiers need besides the outbox: digests by the clock, and a listener for as long as a
/// button can be pressed.
class Notifiers {
public:
    Notifiers(Loop& loop, JobServices& services) : loop_(loop), services_(services) {}

    /// After any change to the config or the outbox. It may be called inside a transaction.
    void wake();

    /// By notifier, why its buttons are not heard.
    StringMap errors() const;

private:
    struct Listener {
        explicit Listener(Loop& loop) : restart(loop) {}

        /// What the step was started with.
        std::string input;
        std::unique_ptr<RunningStep> step;
        std::optional<std::string> error;
        Seconds back_off{1};
        Timer restart;
    };

    /// Returns when it is next needed.
    std::optional<Time> poll();
    std::optional<Time> match_listeners();
    void listen(const std::string& name);
    void restart(const std::string& name, const std::optional<StepFailure>& failure);

    Loop& loop_;
    JobServices& services_;
    std::map<std::string, Listener> listeners_;
    Timer soon_{loop_};
    Alarm due_{loop_, [this] { wake(); }};
};

}  // namespace pastor
