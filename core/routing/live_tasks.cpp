#include "core/routing/live_tasks.hpp"

#include "core/base/error.hpp"

namespace pastor {

LiveTasks::IdRange LiveTasks::ids_between(TaskId first, TaskId last) const {
    const auto from = std::lower_bound(ids_.begin(), ids_.end(), first);
    return {from, std::upper_bound(from, ids_.end(), last)};
}

const Task* LiveTasks::find(TaskId id) const {
    if (const auto held = in_memory_.find(id); held != in_memory_.end()) {
        return &held->second;
    }
    if (!contains(id)) {
        return nullptr;
    }
    const auto read = read_.find(id);
    return &(read != read_.end() ? read : read_.emplace(id, load_(id)).first)->second;
}

const Task& LiveTasks::at(TaskId id) const {
    const Task* task = find(id);
    return task != nullptr ? *task : throw Error("task_not_live", "{} has ended", task_name(id));
}

Task LiveTasks::copy_of(TaskId id) const {
    return in_memory_.contains(id) || read_.contains(id) ? at(id) : load_(id);
}

void LiveTasks::add_id(TaskId id) {
    ids_.insert(std::lower_bound(ids_.begin(), ids_.end(), id), id);
}

void LiveTasks::add(Task task) {
    const TaskId id = task.id;
    add_id(id);
    in_memory_.emplace(id, std::move(task));
}

void LiveTasks::add_stored(Task task) {
    const TaskId id = task.id;
    add_id(id);
    read_.emplace(id, std::move(task));
}

void LiveTasks::add_stored(const std::vector<TaskId>& ids) {
    const auto added = ids_.insert(ids_.end(), ids.begin(), ids.end());
    std::inplace_merge(ids_.begin(), added, ids_.end());
}

std::optional<Task> LiveTasks::take(TaskId id) {
    if (find(id) == nullptr) {
        return std::nullopt;
    }
    ids_.erase(std::lower_bound(ids_.begin(), ids_.end(), id));
    return std::move((in_memory_.contains(id) ? in_memory_ : read_).extract(id).mapped());
}

void LiveTasks::trim() {
    constexpr std::size_t kMostRead = 256;
    if (read_.size() > kMostRead) {
        read_.clear();
    }
}

}  // namespace pastor
