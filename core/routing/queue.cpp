#include "core/routing/queue.hpp"

#include <algorithm>

namespace pastor {
namespace {

constexpr Seconds kDefaultAgeAfter = std::chrono::minutes(30);

/// The lowest is served first.
using Position = std::pair<int, TaskId>;

Position position_of(Priority level, TaskId id) { return {-static_cast<int>(level), id}; }

/// The levels of a flock's tasks of one priority.
class Ageing {
public:
    Ageing(const Config& config, const std::string& flock_name, Priority priority, Time now)
        : priority_(priority),
          step_(config.defaults.age_after.value_or(kDefaultAgeAfter)),
          now_(now) {
        if (const Flock* flock = config.find_flock(flock_name)) {
            step_ = flock->layer.age_after.value_or(step_);
        }
    }

    Priority level(const TaskIndex::Waiter& waiter) const {
        if (step_ == Seconds(0) || priority_ >= Priority::high) {
            return priority_;
        }
        const std::int64_t lifts = seconds_between(waiter.queued_at, now_) / step_;
        return static_cast<Priority>(std::min<std::int64_t>(static_cast<int>(priority_) + lifts,
                                                            static_cast<int>(Priority::high)));
    }

    Position position(const TaskIndex::Waiter& waiter) const {
        return position_of(level(waiter), waiter.id);
    }

private:
    Priority priority_;
    Seconds step_;
    Time now_;
};

/// The part of a lane that has no verdict yet.
struct Rest {
    Ageing ageing;
    std::deque<TaskIndex::Waiter>::const_iterator next;
    std::deque<TaskIndex::Waiter>::const_iterator end;

    void give(Verdict verdict, std::vector<Routed>& routed) {
        routed.push_back({next->id, ageing.level(*next), std::move(verdict)});
        ++next;
    }
};

/// Whether the next task that is like it would get the same.
bool holds_up_lane(const Verdict& verdict) {
    const auto* wait = std::get_if<verdict::Wait>(&verdict);
    return wait != nullptr ? !wait->pool : std::holds_alternative<verdict::NeedTrust>(verdict);
}

}  // namespace

bool is_news(const Task& task, const Verdict& verdict) {
    if (const auto* need = std::get_if<verdict::NeedTrust>(&verdict)) {
        const auto* held = std::get_if<status::AwaitingTrust>(&task.status);
        return held == nullptr || held->machines != need->machines;
    }
    const auto* wait = std::get_if<verdict::Wait>(&verdict);
    if (const auto* waiting = std::get_if<status::Waiting>(&task.status);
        waiting != nullptr && wait != nullptr) {
        return waiting->why != wait->why;
    }
    const auto* queued = std::get_if<status::Queued>(&task.status);
    return wait == nullptr || queued == nullptr ||
           queued->obstacle != (wait->never ? std::optional(wait->why) : std::nullopt);
}

std::vector<Routed> route(const Board& board, Time now, Extent extent) {
    std::vector<Rest> lanes;
    lanes.reserve(board.index.lanes().size());
    for (const auto& [key, lane] : board.index.lanes()) {
        lanes.push_back({{board.config, lane.likeness.flock, lane.likeness.priority, now},
                         lane.waiters.begin(),
                         lane.waiters.end()});
    }
    std::vector<Routed> routed;
    Router router(board);
    for (const auto pass : {Router::Pass::share, Router::Pass::max}) {
        std::map<Position, Rest*> firsts;
        const auto line_up = [&](Rest& rest) {
            if (rest.next != rest.end) {
                firsts.emplace(rest.ageing.position(*rest.next), &rest);
            }
        };
        std::for_each(lanes.begin(), lanes.end(), line_up);
        while (!firsts.empty()) {
            Rest& rest = *firsts.extract(firsts.begin()).mapped();
            const Task& task = board.live.at(rest.next->id);
            Verdict verdict = router.decide(task, pass);
            if (!holds_up_lane(verdict)) {
                rest.give(std::move(verdict), routed);
                line_up(rest);
            } else if (pass == Router::Pass::max &&
                       (extent == Extent::all || is_news(task, verdict))) {
                while (rest.next != rest.end) {
                    rest.give(verdict, routed);
                }
            }
        }
    }
    std::sort(routed.begin(), routed.end(), [](const Routed& a, const Routed& b) {
        return position_of(a.level, a.task) < position_of(b.level, b.task);
    });
    return routed;
}

std::optional<std::int64_t> position_in_queue(const Board& board, const Task& task, Time now) {
    if (!task.awaits_machine() || task.block() || !board.live.contains(task.id)) {
        return std::nullopt;
    }
    const Position own = Ageing(board.config, task.flock, task.priority, now)
                             .position({task.id, task.round.queued_at});
    std::int64_t position = 1;
    for (const auto& [key, lane] : board.index.lanes()) {
        const Ageing ageing(board.config, lane.likeness.flock, lane.likeness.priority, now);
        position += std::partition_point(lane.waiters.begin(), lane.waiters.end(),
                                         [&](const TaskIndex::Waiter& other) {
                                             return ageing.position(other) < own;
                                         }) -
                    lane.waiters.begin();
    }
    return position;
}

}  // namespace pastor
