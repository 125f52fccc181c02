#pragma once

#include "core/base/loop.hpp"
#include "head/jobs/poll_driver.hpp"

namespace pastor {

/// Polls the pull requests that no job does, once a minute for as long as there are any.
class HeadPolls {
public:
    /// It is there once the poll has ended.
    using Outcome = std::shared_ptr<std::optional<PollResult>>;

    /// `on_end` follows each poll.
    HeadPolls(Loop& loop, JobServices& services, Callback on_end)
        : services_(services), on_end_(std::move(on_end)), timer_(loop) {}

    /// Sees that a poll is coming. It may be called inside a transaction, as may the next.
    void wake();
    /// Polls at once, and then reads this task's threads in any case.
    Outcome poll_now(TaskId task);

    /// Why the last poll failed.
    const std::optional<std::string>& error() const { return error_; }

private:
    void poll();
    void end(const PollResult& result, const Outcome& outcome);

    JobServices& services_;
    Callback on_end_;
    Timer timer_;
    std::optional<PollDriver> driver_;
    /// For the next poll.
    std::set<TaskId> asked_for_;
    Outcome next_ = std::make_shared<std::optional<PollResult>>();
    std::optional<std::string> error_;
};

}  // namespace pastor
