#include "core/api/waiting.hpp"

#include <deque>

#include "head/api/operation.hpp"

// Waiting for tasks to finish. No wait is silent about what holds a task up.
namespace pastor::api {
namespace {

constexpr int kMostNoticesAtOnce = 5;

/// Whether a machine that may take it is on its first attempt to connect, which soon ends.
bool awaits_first_contact(const Board& board, const Task& task) {
    const Flock* flock = board.config.find_flock(task.flock);
    if (!task.awaits_machine() || task.block() || flock == nullptr) {
        return false;
    }
    const auto members = members_for(board.config, *flock, task);
    return std::any_of(members.begin(), members.end(), [&](const Machine* machine) {
        return board.state_of(task.lease.value_or(machine->name)).channel == Channel::connecting;
    });
}

/// What a person who is waiting should know; empty if all is well.
std::string notice_of(const Board& board, const Task& task) {
    std::optional<std::string> why = task.error();
    if (!why && task.state() == State::queued) {
        why = reason_of(route_one(board, task));
    }
    if (const auto* review = std::get_if<status::AwaitingReview>(&task.status);
        review != nullptr && board.live.contains(review->reviewer)) {
        const std::string held_up = notice_of(board, board.live.at(review->reviewer));
        why = fmt::format("{} reviews it{}", task_name(review->reviewer),
                          held_up.empty() ? "" : "; " + held_up);
    }
    if (!why && task.placed() && board.state_of(task.host()).channel >= Channel::lost) {
        why = task.machine.value() + " is not connected";
    }
    if (!why || awaits_first_contact(board, task)) {
        return "";
    }
    return fmt::format("{} is {}: {}", task_name(task.id), name_of(task.state()), *why);
}

Error still_unfinished(const Task& task) {
    return {"timeout", "{} is still {}", task_name(task.id), name_of(task.state())};
}

/// Streams a task's pane and its changes of state until it is finished.
class TaskFeed {
public:
    TaskFeed(const Call& call, const TaskWait& request)
        : ledger_(&call.ledger), request_(request), by_person_(call.by_person()) {}

    Next<TaskWait> operator()(bool expired) {
        if (const auto piece = next_output()) {
            request_.cursor = piece->cursor;
            return WaitProgress{.text = piece->text, .cursor = piece->cursor};
        }
        const Task task = ledger_->task(request_.id);
        if (task.finished()) {
            if (request_.output && by_person_) {
                ledger_->store().mark_seen(task.id);
            }
            return task_view(*ledger_, task, brief_if(request_.brief));
        }
        if (expired) {
            throw still_unfinished(task);
        }
        const std::string notice = notice_of(ledger_->board(), task);
        if (std::exchange(notice_, notice) != notice && !notice.empty()) {
            return WaitProgress{.notice = notice};
        }
        return std::nullopt;
    }

private:
    std::optional<Entry> next_output() {
        if (!request_.output) {
            return std::nullopt;
        }
        if (const auto lines = std::exchange(request_.lines, std::nullopt)) {
            return ledger_->store().last_output(request_.id, *lines);
        }
        return ledger_->store().output_after(request_.id, request_.cursor);
    }

    Ledger* ledger_;
    /// Its `lines` and `cursor` move on with the output.
    TaskWait request_;
    bool by_person_;
    std::string notice_;
};

/// Tells of each of many tasks that is held up, and ends with their outcomes.
class BatchFeed {
public:
    BatchFeed(Ledger& ledger, TaskRanges ranges)
        : ledger_(&ledger),
          ranges_(std::move(ranges)),
          unfinished_(ranges_.begin(), ranges_.end()) {}

    Next<TaskWaitBatch> operator()(bool expired) {
        const Task* first = first_unfinished();
        if (first == nullptr) {
            return outcomes();
        }
        if (expired) {
            throw still_unfinished(*first);
        }
        if (notices_.empty()) {
            note(*first);
            note_held_up();
        }
        if (notices_.empty()) {
            return std::nullopt;
        }
        const WaitProgress message{.notice = notices_.front()};
        notices_.pop_front();
        return message;
    }

private:
    const Task* first_unfinished() {
        const LiveTasks& live = ledger_->board().live;
        for (; !unfinished_.empty(); unfinished_.pop_front()) {
            auto& [next, last] = unfinished_.front();
            for (const TaskId id : live.ids_between(next, last)) {
                next = id;
                if (!live.at(id).finished()) {
                    return &live.at(id);
                }
            }
        }
        return nullptr;
    }

    void note(const Task& task) {
        std::string notice = notice_of(ledger_->board(), task);
        if (std::exchange(told_[task.id], notice) != notice && !notice.empty()) {
            notices_.push_back(std::move(notice));
        }
    }

    /// A feed is asked after every transaction, so it goes through the tasks only when the number
    /// that are held up has changed, or else once a second.
    void note_held_up() {
        const Board& board = ledger_->board();
        int held_up = 0;
        for (const auto& [state, count] : board.index.counts()) {
            held_up += state == State::blocked || state == State::waiting ? count : 0;
        }
        const bool changed = std::exchange(held_up_, held_up) != held_up;
        if (held_up == 0 || (!changed && ledger_->now() < looked_at_ + Seconds(1))) {
            return;
        }
        looked_at_ = ledger_->now();
        const auto& under_way = board.index.under_way();
        for (const auto& [first, last] : unfinished_) {
            for (auto id = under_way.lower_bound(first); id != under_way.end() && *id <= last;
                 ++id) {
                if (const Task& task = board.live.at(*id);
                    task.block() || task.state() == State::waiting) {
                    note(task);
                }
            }
        }
        if (const auto more = std::ssize(notices_) - kMostNoticesAtOnce; more > 1) {
            notices_.resize(kMostNoticesAtOnce);
            notices_.push_back(
                fmt::format("{} more are blocked or waiting; see `pastor task list`", more));
        }
    }

    std::vector<EndedRow> outcomes() const {
        const auto unless_empty = [](const std::string& text) {
            return text.empty() ? std::nullopt : std::optional(text);
        };
        std::vector<EndedRow> rows;
        for (const auto& [first, last] : ranges_) {
            for (const Outcome& task : ledger_->store().outcomes(first, last)) {
                rows.push_back({task.id, from_name<State>(task.state).value(),
                                unless_empty(task.outcome), unless_empty(task.machine),
                                unless_empty(task.error)});
            }
        }
        return rows;
    }

    Ledger* ledger_;
    TaskRanges ranges_;
    /// What is left of the ranges, from the first task that was unfinished when last seen.
    std::deque<TaskRanges::value_type> unfinished_;
    std::map<TaskId, std::string> told_;
    std::deque<std::string> notices_;
    int held_up_ = 0;
    Time looked_at_;
};

LongAnswer<TaskWait> task_wait(Call& call, const TaskWait& request) {
    call.timeout = request.timeout;
    return TaskFeed(call, request);
}

LongAnswer<TaskWaitBatch> task_wait_batch(Call& call, const TaskWaitBatch& request) {
    TaskRanges ranges =
        request.ranges
            ? *request.ranges
            : TaskRanges{{required(request.first, "first"), required(request.last, "last")}};
    for (const auto& [first, last] : ranges) {
        if (first > call.ledger.store().last_task_id()) {
            call.ledger.task(first);  // A mistyped id is an error now, and not after the wait.
        }
    }
    call.timeout = request.timeout;
    return BatchFeed(call.ledger, std::move(ranges));
}

}  // namespace

Operations waiting_operations() {
    return {
        operation(task_wait, Effect::reads),
        operation(task_wait_batch, Effect::reads),
    };
}

}  // namespace pastor::api
