#pragma once

#include <deque>
#include <map>
#include <set>
#include <span>

#include "core/routing/load.hpp"

namespace pastor {

/// Indexes of the live tasks, so that no transaction has to walk a long queue.
class TaskIndex {
public:
    /// All that routing sees of a task that awaits a machine, and all that it may change.
    struct Likeness {
        Request request;
        std::string flock;
        std::string job;
        Priority priority;
        Shared<Rules> denies;
        Shared<Rules> asks;
        bool is_copy;
        bool predates_head;
        State state;
        std::optional<std::string> error;
        /// Its own id if it has a history, which makes it like no other.
        TaskId alone;

        bool operator==(const Likeness&) const = default;
    };

    struct Waiter {
        TaskId id;
        Time queued_at;
    };

    /// Tasks that routing cannot tell apart: where the first must wait, so must all. Never empty.
    struct Lane {
        Likeness likeness;
        /// By id, which is also by age.
        std::deque<Waiter> waiters;
        /// No other lane has had it while the store has named it.
        std::int64_t number = 0;
    };
    using Lanes = std::multimap<std::string, Lane>;

    TaskIndex() = default;
    TaskIndex(Time head_started, std::int64_t last_lane)
        : head_started_(head_started), last_lane_(last_lane) {}

    /// Returns its lane, if it awaits a machine.
    const Lane* enter(const Task& task);
    /// Tasks that are like `first`, which has entered, and are in order.
    void enter_like(const Task& first, std::span<const Waiter> others);
    /// `task` is as it entered.
    void leave(const Task& task);

    const Lanes& lanes() const { return lanes_; }
    const Load& load(const std::string& machine) const;
    /// The tasks that have a round on this link.
    std::set<TaskId> placed_on(const std::string& link) const;
    /// The shell that is open in the task's workspace.
    std::optional<TaskId> shell_in(TaskId host) const;
    /// For each task that others wait for, those others.
    const std::map<TaskId, std::set<TaskId>>& dependents() const { return dependents_; }
    /// The tasks that are not queued, however many are.
    const std::set<TaskId>& under_way() const { return under_way_; }
    /// Of the states that have any.
    const std::map<State, int>& counts() const { return counts_; }

private:
    /// Makes it if there is none.
    Lanes::iterator lane_of(const Task& task);

    Time head_started_;
    std::int64_t last_lane_ = 0;
    Lanes lanes_;
    std::map<std::string, Load> loads_;
    std::map<std::string, std::set<TaskId>> placed_;
    std::map<TaskId, TaskId> shells_;
    std::map<TaskId, std::set<TaskId>> dependents_;
    std::set<TaskId> under_way_;
    std::map<State, int> counts_;
};

}  // namespace pastor
