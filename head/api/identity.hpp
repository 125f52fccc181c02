#pragma once

#include <sys/types.h>

#include "core/protocol/plan.hpp"

namespace pastor {

/// Who is at the other end of a connection to the head, by the kernel's word and not their own.
struct ClientIdentity {
    std::string user;
    /// The task that they run inside; zero for another head's, or if that cannot be known.
    std::optional<TaskId> task;
};

ClientIdentity identity_at(int socket, const std::string& head_id);

/// The task of this head that a process runs inside.
std::optional<TaskId> task_around(pid_t process, const std::string& head_id);

}  // namespace pastor
