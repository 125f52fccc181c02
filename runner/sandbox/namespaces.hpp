#pragma once

#include "core/base/files.hpp"

namespace pastor {

/// The keeper's way into a sandbox's network and IPC namespaces. A descriptor stays in the
/// namespace where it was made, so the sandbox's init makes them on request.
class Namespaces {
public:
    enum class Want : char { tcp4, tcp6, shared_memory, message_queues, semaphores };

    explicit Namespaces(Fd to_init) : to_init_(std::move(to_init)) {}

    /// A new socket, or one of the tables in /proc/sysvipc. Empty if the sandbox has none.
    Fd open(Want want) const;

    /// The init's side of one `open`. False once the keeper has hung up.
    static bool answer(const Fd& requests);

private:
    Fd to_init_;
};

}  // namespace pastor
