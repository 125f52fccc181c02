// The transitions of a task that comes after others.

#include <algorithm>

#include "core/tasks/transitions.hpp"

namespace pastor {

void Transitions::operator()(const input::AwaitTasks& await) { task_.status = await.status; }

void Transitions::operator()(const input::FollowRetry& follow) {
    std::replace(task_.after.begin(), task_.after.end(), follow.parent, follow.retry);
    if (task_.from == follow.parent) {
        task_.from = follow.retry;
    }
    task_.status = status::AwaitingTasks{task_.after};
}

void Transitions::operator()(const input::Release& release) {
    task_.is_released = true;
    task_.start = release.start;
    task_.handover = release.handover;
    if (release.pin) {
        task_.request.edit().machine = release.pin;
    }
    if (release.isolation > task_.request->layer.isolation.value_or(Isolation::none)) {
        task_.request.edit().layer.isolation = release.isolation;
    }
    Lists standing{{}, *task_.standing_denies, *task_.standing_asks};
    standing.add({}, release.rules.deny, release.rules.ask);
    task_.standing_denies = Shared(std::move(standing.deny));
    task_.standing_asks = Shared(std::move(standing.ask));
    task_.status = status::Queued{};
}

}  // namespace pastor
