// Which live tasks the ledger holds in memory, and which it leaves in the store.

#include "head/state/ledger.hpp"

namespace pastor {

void Ledger::load_live_tasks() {
    // Routing also tells apart those that were queued before this head started.
    std::map<std::pair<std::int64_t, bool>, std::vector<TaskIndex::Waiter>> tails;
    std::vector<TaskId> ids;
    for (const TailEntry& entry : store_.lane_tails()) {
        ids.push_back(entry.task);
        tails[{entry.lane, entry.queued_at < now_}].push_back({entry.task, entry.queued_at});
    }
    board_.live = LiveTasks([&store = store_](TaskId id) { return store.task(id).value(); });
    board_.index = TaskIndex(now_, tails.empty() ? 0 : tails.rbegin()->first.first);
    for (Task& task : store_.live_tasks()) {
        put_on_board(std::move(task));
    }
    board_.live.add_stored(ids);
    for (const auto& [lane, waiters] : tails) {
        const Task first = store_.task(waiters.front().id).value();
        board_.index.enter(first);
        board_.index.enter_like(first, std::span(waiters).subspan(1));
    }
}

std::optional<Task> Ledger::take_off_board(TaskId id) {
    auto task = board_.live.take(id);
    if (task) {
        board_.index.leave(*task);
    }
    return task;
}

void Ledger::put_on_board(Task task) {
    board_.index.enter(task);
    board_.live.add(std::move(task));
}

void Ledger::remove_live(TaskId id) {
    undo_.add([this, id, before = take_off_board(id)] {
        take_off_board(id);
        if (before) {
            put_on_board(*before);
        }
    });
}

void Ledger::add_live(const Task& task) {
    const TaskIndex::Lane* lane = board_.index.enter(task);
    if (lane != nullptr && lane->waiters.front().id != task.id && task.state() == State::queued &&
        board_.live.in_memory().size() >= most_in_memory_) {
        board_.live.add_stored(task);
        store_.add_to_tail({task.id, lane->number, task.round.queued_at});
    } else {
        board_.live.add(task);
    }
}

}  // namespace pastor
