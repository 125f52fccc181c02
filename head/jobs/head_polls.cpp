#include "head/jobs/head_polls.hpp"

namespace pastor {
namespace {

constexpr Seconds kPollEvery{60};
constexpr Seconds kLongestPause{3600};

}  // namespace

void HeadPolls::wake() {
    if (!driver_ && !timer_.pending()) {
        timer_.set(kPollEvery, [this] { poll(); });
    }
}

HeadPolls::Outcome HeadPolls::poll_now(TaskId task) {
    asked_for_.insert(task);
    if (!driver_) {
        timer_.set({}, [this] { poll(); });
    }
    return next_;
}

void HeadPolls::poll() {
    const Outcome outcome = std::exchange(next_, std::make_shared<std::optional<PollResult>>());
    try {
        driver_
            .emplace(services_, Poller{.asked_for = std::exchange(asked_for_, {})},
                     services_.transaction,
                     [this, outcome](const PollResult& result) { end(result, outcome); })
            .start();
    } catch (const std::exception& failure) {
        end({.failure = StepFailure{failure.what()}}, outcome);
    }
}

void HeadPolls::end(const PollResult& result, const Outcome& outcome) {
    driver_.reset();
    *outcome = result;
    error_ = result.failure ? result.failure->why : result.warning;
    if (!asked_for_.empty()) {
        timer_.set({}, [this] { poll(); });
    } else if (result.failure || result.has_polled) {
        timer_.set(std::clamp(result.failure.value_or(StepFailure{}).retry_after, kPollEvery,
                              kLongestPause),
                   [this] { poll(); });
    }
    on_end_();
}

}  // namespace pastor
