#pragma once

#include "core/base/loop.hpp"
#include "core/base/time.hpp"

namespace pastor {

/// Rings at a time of the wall clock. A `Timer` stands still while the computer is suspended,
/// and would ring hours late.
class Alarm {
public:
    Alarm(Loop& loop, Callback ring);

    /// Replaces the time set before. A time that is past rings at once; nothing turns it off.
    void set(std::optional<Time> time);

private:
    int timer_;
    Stream rings_;
};

}  // namespace pastor
