#pragma once

#include <sys/types.h>

#include <cstdint>

#include "core/base/loop.hpp"

namespace pastor {

/// A thread that waits in a system call. Addresses are in its own memory.
struct Notice {
    enum class Call { start, truncate, sigaction };

    std::uint64_t id = 0;
    pid_t thread = 0;
    /// False for a 32-bit call, whose arguments are laid out differently.
    bool native = true;
    int folder = 0;
    std::uint64_t path = 0;
    std::uint64_t argv = 0;
    std::uint64_t environment = 0;
    Call call = Call::start;
    /// The second argument of each of the other two.
    std::int64_t length = 0;
    std::uint64_t action = 0;
};

/// The keeper's end of the seccomp filter.
class Listener {
public:
    Listener(Loop& loop, Fd fd, std::function<void(const Notice&)> on_notice);

    /// These do nothing if the thread has gone.
    void let_through(const Notice& notice) const;
    void fail(const Notice& notice, int error) const;
    /// Ends the call with a result of the keeper's, which is zero or an error.
    void finish(const Notice& notice, int result) const { fail(notice, result); }

    bool still_waits(const Notice& notice) const;

private:
    void receive();

    Fd fd_;
    std::function<void(const Notice&)> on_notice_;
    std::optional<Watch> watch_;
};

}  // namespace pastor
