#pragma once

#include "core/forge/thread.hpp"
#include "core/store/store.hpp"

namespace pastor {

/// What became of the pull requests of one group of tasks.
struct PullCounts {
    Strings keys;
    std::int64_t opened = 0;
    std::int64_t merged = 0;
    std::int64_t closed = 0;
};

/// The tables of issues and pull requests. They share the store's transactions.
class ThreadStore {
public:
    explicit ThreadStore(Store& store) : db_(*store.db_) {}

    void save(const Thread& thread);
    std::optional<Thread> find(const ForgeRepo& repo, std::int64_t number);
    /// The oldest first.
    std::vector<Thread> of_task(TaskId task);
    /// The latest pull request that the task has pushed to.
    std::optional<Thread> pull_of(TaskId task);
    /// The latest task whose item has that address, or whose change was kept as it; else zero.
    /// These read many tasks.
    TaskId task_made_for(const std::string& job, const std::string& url);
    TaskId task_kept_as(const std::string& url);
    std::vector<Thread> watched();
    bool has_watched();

    /// Counts it as opened by that task, under the model that the task has spent most on.
    void count_pull(const Thread& thread, const Task& task, const std::string& day);
    /// Of those that were opened from the day `since` on. `by` may not be empty.
    std::vector<PullCounts> pull_counts(const std::vector<SpendingKey>& by,
                                        const std::string& since);

private:
    Store::Connection& db_;
};

}  // namespace pastor
