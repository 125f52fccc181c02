#include "core/routing/task_index.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pastor {
namespace {

auto place_of(std::deque<TaskIndex::Waiter>& waiters, TaskId id) {
    return std::partition_point(waiters.begin(), waiters.end(),
                                [&](const TaskIndex::Waiter& other) { return other.id < id; });
}

}  // namespace

TaskIndex::Lanes::iterator TaskIndex::lane_of(const Task& task) {
    const bool has_history = task.machine || task.is_helper() || task.round.number > 1 ||
                             !task.round.passed_over.empty();
    Likeness likeness{*task.request,
                      task.flock,
                      task.job,
                      task.priority,
                      task.standing_denies,
                      task.standing_asks,
                      task.fan_out.has_value(),
                      task.round.queued_at < head_started_,
                      task.state(),
                      task.error(),
                      has_history ? task.id : 0};
    // A job gives each item its own, and they decide nothing.
    Request& request = likeness.request;
    request.branch.reset();
    request.ref = request.ref ? std::optional("") : std::nullopt;

    const std::string key = fmt::format("{} {} {} {}", likeness.alone, task.job,
                                        request.machine.value_or(""), request.repo.value_or(""));
    const auto [first, last] = lanes_.equal_range(key);
    const auto found = std::find_if(
        first, last, [&](const auto& entry) { return entry.second.likeness == likeness; });
    return found != last ? found : lanes_.emplace(key, Lane{std::move(likeness), {}, ++last_lane_});
}

const TaskIndex::Lane* TaskIndex::enter(const Task& task) {
    ++counts_[task.state()];
    if (task.state() != State::queued) {
        under_way_.insert(task.id);
    }

    for (const TaskId parent : awaited_in(task.status)) {
        dependents_[parent].insert(task.id);
    }
    if (task.visit) {
        shells_[task.visit->host] = task.id;
    }
    if (task.holds_slot()) {
        loads_[task.machine.value()].add(task, *task.setup);
    }
    if (task.placed()) {
        placed_[task.host()].insert(task.id);
    }
    if (!task.awaits_machine()) {
        return nullptr;
    }
    Lane& lane = lane_of(task)->second;
    lane.waiters.insert(place_of(lane.waiters, task.id), {task.id, task.round.queued_at});
    return &lane;
}

void TaskIndex::enter_like(const Task& first, std::span<const Waiter> others) {
    counts_[first.state()] += static_cast<int>(others.size());
    auto& waiters = lane_of(first)->second.waiters;
    const auto before = std::ssize(waiters);
    waiters.insert(waiters.end(), others.begin(), others.end());
    std::inplace_merge(waiters.begin(), waiters.begin() + before, waiters.end(),
                       [](const Waiter& a, const Waiter& b) { return a.id < b.id; });
}

void TaskIndex::leave(const Task& task) {
    if (--counts_[task.state()] == 0) {
        counts_.erase(task.state());
    }
    under_way_.erase(task.id);
    for (const TaskId parent : awaited_in(task.status)) {
        if (dependents_[parent].erase(task.id) > 0 && dependents_[parent].empty()) {
            dependents_.erase(parent);
        }
    }
    if (task.visit) {
        shells_.erase(task.visit->host);
    }
    if (task.holds_slot()) {
        loads_[task.machine.value()].add(task, *task.setup, -1);
    }
    if (task.placed() && placed_[task.host()].erase(task.id) > 0 && placed_[task.host()].empty()) {
        placed_.erase(task.host());
    }
    if (task.awaits_machine()) {
        const auto lane = lane_of(task);
        auto& waiters = lane->second.waiters;
        waiters.erase(place_of(waiters, task.id));
        if (waiters.empty()) {
            lanes_.erase(lane);
        }
    }
}

const Load& TaskIndex::load(const std::string& machine) const {
    static const Load idle;
    const auto found = loads_.find(machine);
    return found != loads_.end() ? found->second : idle;
}

std::set<TaskId> TaskIndex::placed_on(const std::string& link) const {
    const auto found = placed_.find(link);
    return found != placed_.end() ? found->second : std::set<TaskId>{};
}

std::optional<TaskId> TaskIndex::shell_in(TaskId host) const {
    const auto found = shells_.find(host);
    return found != shells_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace pastor
