#pragma once

#include <sys/types.h>

#include "core/base/loop.hpp"
#include "runner/sandbox/box.hpp"
#include "runner/sandbox/memory_meter.hpp"

namespace pastor {

/// Measures a sandbox ten times a second, and says when it has passed a limit.
class Watchdog {
public:
    struct Handlers {
        std::function<void(const Gauge&)> reading;
        std::function<void(const event::Ended&)> exceeded;
    };

    /// `init` is the sandbox's first process, and `agent` the one whose own needs are not counted.
    Watchdog(Loop& loop, MemoryMeter memory, pid_t init, pid_t agent, const Box& box,
             const Sandbox& limits, Handlers handlers);

private:
    void look();
    int cpu_percent(const std::vector<pid_t>& processes);

    MemoryMeter memory_;
    pid_t init_;
    pid_t agent_;
    const Box& box_;
    const Sandbox& limits_;
    Handlers handlers_;
    int looks_ = 0;
    std::int64_t ticks_ = 0;
    std::chrono::steady_clock::time_point read_at_ = std::chrono::steady_clock::now();
    Timer next_;
};

/// The end of a round that has passed `limit`. Its reason names the key to raise.
event::Ended over_limit(SandboxLimit limit, const std::string& what);
event::Ended out_of_memory(const Sandbox& limits);

}  // namespace pastor
