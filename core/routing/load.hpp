#pragma once

#include "core/config/config.hpp"
#include "core/tasks/task.hpp"

namespace pastor {

/// The slots in use on one machine.
struct Load {
    int manual = 0;
    int from_jobs = 0;
    int sandboxes = 0;
    std::map<std::string, int> by_flock;

    void add(const Task& task, const Setup& setup, int count = 1);
    int total() const { return manual + from_jobs; }
    int of_flock(const std::string& flock) const;

    /// Why `task` does not fit among the machine's own slots; nothing if it does.
    std::optional<std::string> lack_of_slot(const Machine& machine, const Task& task) const;
};

}  // namespace pastor
