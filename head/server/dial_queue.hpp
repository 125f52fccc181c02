#pragma once

#include <deque>
#include <list>

#include "core/base/loop.hpp"

namespace pastor {

/// Lets only so many machines make their first connection at once. If thousands did, the head would
/// answer nobody meanwhile, and most of them would time out.
class DialQueue {
public:
    /// Dropping it gives up the place in the queue, or makes room for the next.
    using Turn = std::shared_ptr<const Callback>;

    explicit DialQueue(Loop& loop) : next_(loop) {}

    /// `dial` runs on the loop.
    Turn join(Callback dial);

private:
    using Clock = std::chrono::steady_clock;

    struct Dialling {
        std::weak_ptr<const Callback> turn;
        Clock::time_point since;
    };

    void let_some_dial();

    std::deque<std::weak_ptr<const Callback>> waiting_;
    std::list<Dialling> dialling_;
    Timer next_;
};

}  // namespace pastor
