#include <sys/timerfd.h>

#include "core/base/alarm.hpp"
#include "core/base/error.hpp"

namespace pastor {
namespace {

int open_timer() {
    const int timer = ::timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC);
    return timer >= 0 ? timer : throw system_failure("make a timer");
}

}  // namespace

Alarm::Alarm(Loop& loop, Callback ring)
    : timer_(open_timer()),
      rings_(loop, Fd(timer_), {[ring = std::move(ring)](std::string_view) { ring(); }}) {}

void Alarm::set(std::optional<Time> time) {
    const std::int64_t ms = time ? std::max<std::int64_t>(time->time_since_epoch().count(), 1) : 0;
    const itimerspec when{{}, {ms / 1000, ms % 1000 * 1'000'000}};
    ::timerfd_settime(timer_, TFD_TIMER_ABSTIME, &when, nullptr);
}

}  // namespace pastor
