#include "core/routing/load.hpp"

#include <fmt/core.h>

namespace pastor {

void Load::add(const Task& task, const Setup& setup, int count) {
    sandboxes += setup.containment.enclosed() ? count : 0;
    (task.job == kManualJob ? manual : from_jobs) += count;
    by_flock[task.flock] += count;
}

int Load::of_flock(const std::string& flock) const {
    const auto found = by_flock.find(flock);
    return found != by_flock.end() ? found->second : 0;
}

std::optional<std::string> Load::lack_of_slot(const Machine& machine, const Task& task) const {
    if (task.job != kManualJob && from_jobs < machine.job_slots) {
        return std::nullopt;
    }
    const int used = manual + std::max(0, from_jobs - machine.job_slots);
    const int slots =
        machine.max_agents + (task.priority == Priority::critical ? machine.burst : 0);
    if (used < slots) {
        return std::nullopt;
    }
    return fmt::format("no free slot ({}/{})", used, slots);
}

}  // namespace pastor
