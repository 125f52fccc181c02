// The requests that steer a task which exists.

#include "head/api/task_changes.hpp"

#include "core/api/task_changes.hpp"
#include "head/api/operation.hpp"
#include "head/state/actions.hpp"
#include "head/state/audit.hpp"
#include "head/state/dispatch.hpp"

namespace pastor::api {
namespace {

void close_for(Call& call, TaskId id) {
    const bool was_closed = call.ledger.task(id).state() == State::closed;
    actions::close(call.ledger, id);
    if (!was_closed) {
        audit::action(call.ledger, call.ledger.task(id), "closed", call.client.user);
    }
}

TaskRow task_send(Call& call, const TaskSend& request) {
    if (request.token &&
        !call.ledger.store().add_send_token(call.ledger.task(request.id).id, *request.token)) {
        call.warnings.push_back(task_name(request.id) +
                                " has this message already, so it was not sent again");
        return row_after_dispatch(call, request.id, request.brief);
    }
    if (request.keys) {
        actions::press(call.ledger, request.id, request.text.value_or(""), *request.keys);
    } else if (request.now) {
        actions::send_now(call.ledger, request.id, required(request.text, "text"));
    } else {
        actions::send(call.ledger, request.id, required(request.text, "text"));
    }
    const Task task = call.ledger.task(request.id);
    audit::action(call.ledger, task, "sent", call.client.user);
    if (task.has_follow_up() && !(task.placed() && task.placement()->interrupted_for)) {
        call.warnings.push_back(fmt::format("it is delivered when this round has ended; {} is {}",
                                            task_name(task.id), name_of(task.state())));
    }
    return row_after_dispatch(call, task.id, request.brief);
}

TaskRow task_resume(Call& call, const TaskResume& request) {
    call.config.require_usable(call.warnings);
    actions::resume(call.ledger, request.id, request.timeout, request.limits);
    const Task task = call.ledger.task(request.id);
    warn_of_lower_limits(call, task);
    audit::action(call.ledger, task, "resumed", call.client.user);
    return row_after_dispatch(call, task.id, request.brief);
}

TaskRow task_answer(Call& call, const TaskAnswer& answer) {
    actions::answer(call.ledger, answer.id, {answer.request, answer.allow, answer.reason},
                    call.client.user);
    return row_after_dispatch(call, answer.id, answer.brief);
}

TaskRow task_done(Call& call, const TaskDone& request) {
    actions::mark_done(call.ledger, request.id, request.summary,
                       call.by_person() ? Summary::Source::person : Summary::Source::agent,
                       request.title.value_or(""));
    return row_after_dispatch(call, request.id, request.brief);
}

/// In one transaction, or the slot that each frees would start the next.
ClosedTasks task_close_unfinished(Call& call, const TaskCloseUnfinished& request) {
    const LiveTasks& live = call.ledger.board().live;
    std::set<TaskId> ids;
    for (const auto& [first, last] : request.ranges) {
        for (const TaskId id : live.ids_between(first, last)) {
            if (!live.at(id).finished()) {
                ids.insert(id);
            }
        }
    }
    for (const TaskId id : ids) {
        close_for(call, id);
    }
    return {std::vector(ids.begin(), ids.end())};
}

LongAnswer<TaskClose> task_close(Call& call, const TaskClose& request) {
    close_for(call, request.id);
    call.timeout = Seconds(15);
    return [&ledger = call.ledger, request](bool expired) -> Next<TaskClose> {
        const Task task = ledger.task(request.id);
        if (task.stopping() && !expired &&
            ledger.board().state_of(task.host()).channel < Channel::lost) {
            return std::nullopt;
        }
        return task_view(ledger, task, brief_if(request.brief));
    };
}

TaskRow task_sandbox(Call& call, const TaskSandbox& request) {
    call.config.require_usable(call.warnings);
    actions::run_in_sandbox(call.ledger, request.id);
    return row_after_dispatch(call, request.id, request.brief);
}

TaskRow task_trust(Call& call, const TaskTrust& request) {
    const Task task = call.ledger.task(request.id);
    const auto* held = std::get_if<status::AwaitingTrust>(&task.status);
    if (held == nullptr || !contains(held->machines, request.machine)) {
        throw Error("not_blocked", "{} does not wait for trust on {}", task_name(task.id),
                    clip(request.machine, 80));
    }
    // A path is not to become a pattern by way of a task.
    if (task.request->repo.value().find_first_of("*?[") != std::string::npos) {
        throw Error(
            "usage_error",
            "that path reads as a pattern; to trust all that it matches, use `pastor trust add`");
    }
    call.ledger.set_trust(request.machine, *task.request->repo, true);
    return row_after_dispatch(call, task.id, true);
}

TaskRow task_priority(Call& call, const TaskPriority& request) {
    const auto priority = from_name<Priority>(request.priority);
    if (!priority) {
        throw Error("unknown_priority", "there is no priority \"{}\"; use one of: {}",
                    clip(request.priority, 80), all_names<Priority>());
    }
    actions::set_priority(call.ledger, request.id, *priority);
    return row_after_dispatch(call, request.id, request.brief);
}

}  // namespace

TaskRow row_after_dispatch(Call& call, TaskId id, bool brief) {
    dispatch(call.ledger);
    const Task task = call.ledger.task(id);
    if (const Flock* flock = call.ledger.config().find_flock(task.flock);
        flock != nullptr && task.state() == State::queued) {
        call.wanted_machines = keys_of(flock->members);
    }
    return task_view(call.ledger, task, brief_if(brief));
}

void warn_of_lower_limits(Call& call, const Task& task) {
    if (task.request->layer.limits == Limits{}) {
        return;
    }
    const auto setup = forecast(call.ledger.board(), task).setup;
    const Json holding = setup->limits;
    const Json asked = task.request->layer.limits;
    for (const auto& limit : asked.items()) {
        if (!limit.value().is_null() && limit.value() != holding[limit.key()]) {
            call.warnings.push_back(fmt::format("{} is {} (from {}); the lowest wins", limit.key(),
                                                holding[limit.key()].dump(),
                                                setup->origin_of(limit.key()).text));
        }
    }
}

Operations task_change_operations() {
    return {
        operation(task_send, Effect::changes),
        operation(task_resume, Effect::changes),
        operation(task_answer, Effect::changes),
        operation(task_done, Effect::finishes_task, ForAgents::own_tasks),
        operation(task_close, Effect::changes),
        operation(task_close_unfinished, Effect::changes),
        operation(task_priority, Effect::changes),
        operation(task_sandbox, Effect::changes),
        operation(task_trust, Effect::changes),
    };
}

}  // namespace pastor::api
