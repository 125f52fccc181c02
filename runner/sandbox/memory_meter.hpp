#pragma once

#include <sys/types.h>

#include "runner/sandbox/box.hpp"
#include "runner/sandbox/namespaces.hpp"

namespace pastor {

/// Adds up a sandbox's memory: that of its processes, its folders in memory, its memfds, its shared
/// mappings and its System V objects.
class MemoryMeter {
public:
    /// `agent` is the process whose own needs are not counted.
    MemoryMeter(pid_t agent, const Box& box, const Namespaces& inside);

    /// Below `limit` the figure may be too high, since an exact one takes much longer.
    std::int64_t measure(const std::vector<pid_t>& processes, std::int64_t limit);

private:
    void find_nameless(const std::vector<pid_t>& processes);
    std::int64_t in_folders() const;
    std::int64_t in_system_v() const;

    pid_t agent_;
    const Box& box_;
    Fd segments_;
    Fd queues_;
    Fd semaphores_;
    /// What the open memfds hold, and the length of the shared mappings that no descriptor is left
    /// of. These are found anew only when the machine's shared memory has moved, or after a while.
    std::int64_t memfds_ = 0;
    std::int64_t mappings_ = 0;
    std::int64_t shared_when_found_ = 0;
    int looks_since_found_ = 0;
    /// The least that the whole machine has had since the sandbox began.
    std::int64_t least_shared_;
};

}  // namespace pastor
