#pragma once

#include "runner/round/journal.hpp"

namespace pastor {

/// Notices an agent that gives no sign of life, and says so in the journal.
class SilenceDetector {
public:
    /// With a `limit` of zero it notices nothing.
    SilenceDetector(Loop& loop, Journal& journal, Seconds limit)
        : journal_(journal), limit_(limit), timer_(loop) {}

    void on_activity() {
        last_ = Clock::now();
        if (std::exchange(silent_, false)) {
            journal_.record(event::Silence{false});
        }
        if (limit_ > Seconds(0) && !timer_.pending()) {
            check();
        }
    }

    /// Until the next activity, as while it waits for a person.
    void rest() { timer_.cancel(); }

private:
    using Clock = std::chrono::steady_clock;

    void check() {
        silent_ = Clock::now() >= last_ + limit_;
        if (silent_) {
            journal_.record(event::Silence{true});
        } else {
            timer_.set(last_ + limit_ - Clock::now(), [this] { check(); });
        }
    }

    Journal& journal_;
    Seconds limit_;
    Timer timer_;
    Clock::time_point last_;
    bool silent_ = false;
};

}  // namespace pastor
