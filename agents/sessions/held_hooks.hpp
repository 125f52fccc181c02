#pragma once

#include <deque>
#include <functional>

namespace pastor {

/// An agent soon gives up on a command that waits for a person, and works on or finishes without
/// it. So its hooks go unanswered meanwhile.
class HeldHooks {
public:
    bool holding() const { return waiting_ > 0; }

    /// Now, or once nothing waits.
    void answer(std::function<void()> work) {
        if (holding()) {
            held_.push_back(std::move(work));
        } else {
            work();
        }
    }

    void on_waiting(bool waiting) {
        waiting_ += waiting ? 1 : -1;
        while (!holding() && !held_.empty()) {
            const auto work = std::move(held_.front());
            held_.pop_front();
            work();
        }
    }

private:
    int waiting_ = 0;
    std::deque<std::function<void()>> held_;
};

}  // namespace pastor
