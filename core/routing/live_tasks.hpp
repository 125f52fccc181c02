#pragma once

#include <algorithm>
#include <deque>
#include <functional>

#include "core/tasks/task.hpp"

namespace pastor {

/// The tasks that the head still has something to do for. Those far back in the queue are only in
/// the store, and are read when they are asked for.
class LiveTasks {
public:
    using Load = std::function<Task(TaskId)>;

    LiveTasks() = default;
    explicit LiveTasks(Load load) : load_(std::move(load)) {}

    /// In order. They are in blocks, since small nodes would pin the memory that tasks have left.
    using Ids = std::deque<TaskId>;

    struct IdRange {
        Ids::const_iterator from;
        Ids::const_iterator to;
        Ids::const_iterator begin() const { return from; }
        Ids::const_iterator end() const { return to; }
    };

    const Ids& ids() const { return ids_; }
    /// With both of these.
    IdRange ids_between(TaskId first, TaskId last) const;
    bool contains(TaskId id) const { return std::binary_search(ids_.begin(), ids_.end(), id); }

    /// Good until that task changes, or a transaction ends. Null if it is not live.
    const Task* find(TaskId id) const;
    /// Throws if it is not live.
    const Task& at(TaskId id) const;

    /// For a pass over many: one that is only in the store is not held afterwards.
    Task copy_of(TaskId id) const;

    /// All but some that are `queued` in a lane.
    const Tasks& in_memory() const { return in_memory_; }

    void add(Task task);
    /// One that the store has, as it is now. It is held until `trim`, so that a transaction can be
    /// undone without the store.
    void add_stored(Task task);
    /// The same for many, which are in order.
    void add_stored(const std::vector<TaskId>& ids);
    std::optional<Task> take(TaskId id);

    /// Frees those that need only be in the store, once there are many.
    void trim();

private:
    void add_id(TaskId id);

    Load load_;
    Ids ids_;
    Tasks in_memory_;
    mutable Tasks read_;
};

}  // namespace pastor
