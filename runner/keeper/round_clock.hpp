#pragma once

#include "runner/keeper/silence_detector.hpp"

namespace pastor {

/// A round's timeout, which counts running time only, and not the wait for a person.
class RoundClock {
public:
    RoundClock(Loop& loop, const Plan& plan, Journal& journal,
               std::function<void(const event::Ended&)> expired);

    void start() { run(); }
    /// For good, since the agent has given its result.
    void stop();
    /// The agent has given a sign of life.
    void on_activity();

    void set_asking(bool asking);
    /// An interactive agent has finished its turn. A task could claim so falsely, and so the rests
    /// between two of a person's keys share one limit.
    void set_idle(bool idle);
    void on_person();

private:
    using Clock = std::chrono::steady_clock;

    void run();

    const Plan& plan_;
    Journal& journal_;
    std::function<void(const event::Ended&)> expired_;
    SilenceDetector silence_;
    Timer timeout_;
    Timer idle_timeout_;
    Clock::duration left_;
    Clock::time_point since_;
    bool asking_ = false;
    bool idle_ = false;
};

}  // namespace pastor
