#include <deque>

#include "head/api/operation.hpp"

// Waiting for tasks to finish. No wait is silent about what holds a task up.
namespace pastor::api {
namespace {

constexpr int kMostNoticesAtOnce = 5;

/// What a person who is waiting should know; empty if all is well.
std::string notice_of(const Board& board, const Task& task) {
    std::optional<std::string> why = task.error();
    if (!why && task.state() == State::queued) {
        why = reason_of(route_one(board, task));
    }
    if (!why && task.placed() && board.state_of(task.host()).channel >= Channel::lost) {
        why = task.machine.value() + " is not connected";
    }
    if (!why || why->ends_with(": connecting")) {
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
    explicit TaskFeed(const Call& call)
        : ledger_(&call.ledger),
          id_(call.id()),
          prompt_(call.prompt()),
          with_output_(call.flag("output")),
          by_person_(call.by_person()),
          lines_(call.optional<std::size_t>("lines")),
          cursor_(call.optional<std::int64_t>("cursor").value_or(0)) {}

    std::optional<Json> operator()(bool expired) {
        if (const auto piece = next_output()) {
            cursor_ = piece->cursor;
            return Json{{"text", piece->text}, {"cursor", cursor_}};
        }
        const Task task = ledger_->task(id_);
        if (task.finished()) {
            if (with_output_ && by_person_) {
                ledger_->store().mark_seen(task);
            }
            return Json{{"ok", task_view(*ledger_, task, prompt_)}};
        }
        if (expired) {
            throw still_unfinished(task);
        }
        const std::string notice = notice_of(ledger_->board(), task);
        if (std::exchange(notice_, notice) != notice && !notice.empty()) {
            return Json{{"notice", notice}};
        }
        return std::nullopt;
    }

private:
    std::optional<Entry> next_output() {
        if (!with_output_) {
            return std::nullopt;
        }
        if (const auto lines = std::exchange(lines_, std::nullopt)) {
            return ledger_->store().last_output(id_, *lines);
        }
        return ledger_->store().output_after(id_, cursor_);
    }

    Ledger* ledger_;
    TaskId id_;
    Prompt prompt_;
    bool with_output_;
    bool by_person_;
    std::optional<std::size_t> lines_;
    std::int64_t cursor_;
    std::string notice_;
};

/// Tells of each of many tasks that is held up, and ends with their outcomes.
class BatchFeed {
public:
    using Ranges = std::vector<std::pair<TaskId, TaskId>>;

    BatchFeed(Ledger& ledger, Ranges ranges)
        : ledger_(&ledger),
          ranges_(std::move(ranges)),
          unfinished_(ranges_.begin(), ranges_.end()) {}

    std::optional<Json> operator()(bool expired) {
        const Task* first = first_unfinished();
        if (first == nullptr) {
            return Json{{"ok", outcomes()}};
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
        const Json message{{"notice", notices_.front()}};
        notices_.pop_front();
        return message;
    }

private:
    const Task* first_unfinished() {
        const Tasks& live = ledger_->board().live;
        for (; !unfinished_.empty(); unfinished_.pop_front()) {
            auto& [next, last] = unfinished_.front();
            for (auto at = live.lower_bound(next); at != live.end() && at->first <= last; ++at) {
                next = at->first;
                if (!at->second.finished()) {
                    return &at->second;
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
        for (const auto& [first, last] : unfinished_) {
            for (auto at = board.live.lower_bound(first);
                 at != board.live.end() && at->first <= last; ++at) {
                if (at->second.block() || at->second.state() == State::waiting) {
                    note(at->second);
                }
            }
        }
        if (const auto more = std::ssize(notices_) - kMostNoticesAtOnce; more > 1) {
            notices_.resize(kMostNoticesAtOnce);
            notices_.push_back(
                fmt::format("{} more are blocked or waiting; see `pastor task list`", more));
        }
    }

    Json outcomes() const {
        const auto unless_empty = [](const std::string& text) {
            return text.empty() ? Json() : Json(text);
        };
        Json rows = Json::array();
        for (const auto& [first, last] : ranges_) {
            for (const Outcome& task : ledger_->store().outcomes(first, last)) {
                rows.push_back({{"id", task.id},
                                {"state", task.state},
                                {"outcome", unless_empty(task.outcome)},
                                {"machine", unless_empty(task.machine)},
                                {"error", unless_empty(task.error)}});
            }
        }
        return rows;
    }

    Ledger* ledger_;
    Ranges ranges_;
    /// What is left of the ranges, from the first task that was unfinished when last seen.
    std::deque<Ranges::value_type> unfinished_;
    std::map<TaskId, std::string> told_;
    std::deque<std::string> notices_;
    int held_up_ = 0;
    Time looked_at_;
};

}  // namespace

Json task_wait(Call& call) {
    call.timeout = call.optional<Seconds>("timeout");
    call.feed = TaskFeed(call);
    return {};
}

/// For the tasks in "ranges", or from "first" to "last".
Json task_wait_batch(Call& call) {
    auto ranges = call.optional<BatchFeed::Ranges>("ranges");
    if (!ranges) {
        ranges.emplace().emplace_back(call.required<TaskId>("first"),
                                      call.required<TaskId>("last"));
    }
    for (const auto& [first, last] : *ranges) {
        if (first > call.ledger.store().last_task_id()) {
            call.ledger.task(first);  // A mistyped id is an error now, and not after the wait.
        }
    }
    call.timeout = call.optional<Seconds>("timeout");
    call.feed = BatchFeed(call.ledger, std::move(*ranges));
    return {};
}

Operations waiting_operations() {
    return {
        {"task.wait", task_wait, Effect::reads},
        {"task.wait_batch", task_wait_batch, Effect::reads},
    };
}

}  // namespace pastor::api
