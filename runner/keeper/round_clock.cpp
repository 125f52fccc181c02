#include "runner/keeper/round_clock.hpp"

#include <fmt/core.h>

namespace pastor {
namespace {

event::Ended timed_out(const Plan& plan, std::string_view cause, Seconds after) {
    return {Ending::timed_out, fmt::format("{} {}; continue it with `pastor task resume {}`", cause,
                                           format_duration(after), task_name(plan.task))};
}

}  // namespace

RoundClock::RoundClock(Loop& loop, const Plan& plan, Journal& journal,
                       std::function<void(const event::Ended&)> expired)
    : plan_(plan),
      journal_(journal),
      expired_(std::move(expired)),
      pulse_(loop, journal, plan.silent_after),
      timeout_(loop),
      neglect_(loop),
      left_(plan.timeout) {}

void RoundClock::stop() {
    left_ -= timeout_.pending() ? Clock::now() - since_ : Clock::duration();
    timeout_.cancel();
    pulse_.rest();
}

void RoundClock::run() {
    stop();
    if (!asking_ && !idle_) {
        since_ = Clock::now();
        pulse_.beat();
        timeout_.set(left_, [this] {
            expired_(timed_out(plan_, "it reached its timeout of", plan_.timeout));
        });
    }
}

void RoundClock::beat() {
    if (timeout_.pending()) {
        pulse_.beat();
    }
}

void RoundClock::set_asking(bool asking) {
    asking_ = asking;
    run();
}

void RoundClock::set_idle(bool idle) {
    if (std::exchange(idle_, idle) != idle) {
        journal_.record(event::Idle{idle});
        run();
    }
    if (idle && !neglect_.pending()) {
        const Seconds patience = plan_.oversight.timeout();
        neglect_.set(patience, [this, patience] {
            expired_(timed_out(plan_, "nobody typed in it for", patience));
        });
    }
}

void RoundClock::on_person() {
    neglect_.cancel();
    set_idle(idle_);
}

}  // namespace pastor
