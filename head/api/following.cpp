#include "head/state/following.hpp"

#include "core/api/workspace.hpp"
#include "core/tasks/input.hpp"
#include "head/api/operation.hpp"
#include "head/state/audit.hpp"
#include "head/views/tasks.hpp"

namespace pastor::api {
namespace {

LongAnswer<TaskFollow> task_follow(Call& call, const TaskFollow& request) {
    call.config.require_usable(call.warnings);
    if (const int rounds = request.rounds.value_or(1);
        rounds < 1 || rounds > FollowSettings::kMostRounds) {
        throw Error("usage_error", "--rounds is a number from 1 to {}",
                    FollowSettings::kMostRounds);
    }
    if (request.limits != Limits{}) {
        call.ledger.apply(request.id, input::Renew{{}, request.limits});
    }
    const Task task = call.ledger.task(request.id);
    following::direct(call.ledger, task, {request.stop, request.rounds, request.delay});
    audit::action(call.ledger, task, request.stop ? "unfollowed" : "followed", call.client.user);
    call.timeout = std::chrono::minutes(15);
    return [&ledger = call.ledger, id = task.id,
            poll = request.stop ? nullptr : call.jobs.polls().poll_now(task.id)](
               bool expired) -> Next<TaskFollow> {
        if (poll && !*poll && !expired) {
            return std::nullopt;
        }
        if (poll && (!*poll || (*poll)->failure)) {
            throw Error("connector_failed", "{}",
                        *poll ? (*poll)->failure.value().why : "the forge does not answer");
        }
        return task_view(ledger, ledger.task(id), Prompt::brief);
    };
}

}  // namespace

Operations following_operations() { return {operation(task_follow, Effect::changes)}; }

}  // namespace pastor::api
