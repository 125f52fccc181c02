#include "runner/keeper/round_clock.hpp"

#include <fmt/core.h>

namespace pastor {
namespace {

event::Ended timed_out(const Plan& plan, std::string_view cause, Seconds after) {
    if (plan.check) {
        return {Ending::timed_out,
                fmt::format("the checks took more than their check_timeout of {}",
                            format_duration(after))};
    }
    return {Ending::timed_out, fmt::format("{} {}; continue it with `pastor task resume {}`", cause,
                                           format_duration(after), task_name(plan.task))};
}

}  // namespace

RoundClock::RoundClock(Loop& loop, const Plan& plan, Journal& journal,
                       std::function<void(const event::Ended&)> expired)
    : plan_(plan),
      journal_(journal),
      expired_(std::move(expired)),
      silence_(loop, journal, plan.silent_after),
      timeout_(loop),
      idle_timeout_(loop),
      left_(plan.timeout) {}

void RoundClock::stop() {
    left_ -= timeout_.pending() ? Clock::now() - since_ : Clock::duration();
    timeout_.cancel();
    silence_.rest();
}

void RoundClock::run() {
    stop();
    if (!asking_ && !idle_) {
        since_ = Clock::now();
        silence_.on_activity();
        timeout_.set(left_, [this] {
            expired_(timed_out(plan_, "it reached its timeout of", plan_.timeout));
        });
    }
}

void RoundClock::on_activity() {
    if (timeout_.pending()) {
        silence_.on_activity();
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
    if (idle && !idle_timeout_.pending()) {
        const Seconds timeout = plan_.oversight.timeout();
        idle_timeout_.set(timeout, [this, timeout] {
            expired_(timed_out(plan_, "nobody typed in it for", timeout));
        });
    }
}

void RoundClock::on_person() {
    idle_timeout_.cancel();
    set_idle(idle_);
}

}  // namespace pastor
