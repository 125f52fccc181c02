#include "core/config/values.hpp"
#include "head/api/operation.hpp"
#include "head/state/actions.hpp"
#include "head/state/audit.hpp"
#include "head/state/batch.hpp"
#include "head/state/dispatch.hpp"
#include "head/state/planning.hpp"
#include "head/state/submission.hpp"

namespace pastor::api {
namespace {

/// The task's row once the queue has moved as far as it can.
Json settled(Call& call, TaskId id) {
    dispatch(call.ledger);
    const Task task = call.ledger.task(id);
    if (const Flock* flock = call.ledger.config().find_flock(task.flock);
        flock != nullptr && task.state() == State::queued) {
        call.wanted_machines = keys_of(flock->members);
    }
    return task_view(call.ledger, task, call.prompt());
}

actions::Submission submission_of(Call& call) {
    call.config.require_usable(call.warnings);
    Request request = call.optional<Request>("request").value_or(Request{});
    Strings restrictions = request.layer.deny;
    restrictions.insert(restrictions.end(), request.layer.ask.begin(), request.layer.ask.end());
    for (const auto& pattern : restrictions) {
        if (const auto doubt = pattern_flaw(pattern) ? std::nullopt : pattern_doubt(pattern)) {
            call.warnings.push_back(*doubt);
        }
    }
    actions::Submission submission{request, text_at(call.request, "prompt"),
                                   call.optional<std::string>("description")};
    submission.by = call.visitor.user;
    return submission;
}

void warn_of_lower_limits(Call& call, const Task& task) {
    if (task.request.layer.limits == Limits{}) {
        return;
    }
    const auto setup = forecast(call.ledger.board(), task).setup;
    const Json holding = setup->limits;
    const Json asked = task.request.layer.limits;
    for (const auto& limit : asked.items()) {
        if (!limit.value().is_null() && limit.value() != holding[limit.key()]) {
            call.warnings.push_back(fmt::format("{} is {} (from {}); the lowest wins", limit.key(),
                                                holding[limit.key()].dump(),
                                                setup->origin_of(limit.key()).text));
        }
    }
}

void warn_of_unasked(Call& call, const Task& task) {
    if (task.request.layer.ask.empty()) {
        return;
    }
    if (const auto warning =
            warning_of_unasked(task.request, *forecast(call.ledger.board(), task).setup)) {
        call.warnings.push_back(*warning);
    }
}

/// A caller that heard no answer repeats its request with the same token, and gets the same task.
template <typename Create>
Json create_once(Call& call, Create create) {
    Store& store = call.ledger.store();
    const auto token = call.optional<std::string>("token");
    if (const auto earlier = token ? store.task_with_token(*token) : std::nullopt) {
        return settled(call, *earlier);
    }
    const TaskId id = create();
    warn_of_unasked(call, call.ledger.task(id));
    if (token) {
        store.set_token(id, *token);
    }
    return settled(call, id);
}

void close_for(Call& call, TaskId id) {
    const bool was_closed = call.ledger.task(id).state() == State::closed;
    actions::close(call.ledger, id);
    if (!was_closed) {
        audit::action(call.ledger, call.ledger.task(id), "closed", call.visitor.user);
    }
}

}  // namespace

Json task_run(Call& call) {
    return create_once(call, [&] {
        const Task task = call.ledger.task(actions::submit(call.ledger, submission_of(call)));
        warn_of_lower_limits(call, task);
        const auto& asked_for = task.request.layer.approvals;
        if (const std::string holds = task.setup->oversight.approvals_name(task.setup->mode);
            asked_for && holds != name_of(*asked_for)) {
            call.warnings.push_back(
                fmt::format("approvals is \"{}\" (from {}); a task cannot loosen that", holds,
                            task.setup->origin_of("approvals").text));
        }
        if (const auto& level = task.request.layer.isolation;
            level && level != task.setup->containment.level) {
            call.warnings.push_back(fmt::format("isolation is {} (from {}); the strongest wins",
                                                name_of(task.setup->containment.level),
                                                task.setup->origin_of("isolation").text));
        }
        if (task.request.branch && task.setup->containment.level == Isolation::none) {
            call.warnings.emplace_back(
                "--branch is only recorded, since the task has no workspace of its own; add "
                "--worktree");
        }
        return task.id;
    });
}

Json task_run_each(Call& call) {
    actions::Submission submission = submission_of(call);
    const Json first = create_once(call, [&] {
        return actions::submit_to_each(call.ledger, [&](TaskId) { return submission; }).first;
    });
    const auto fan_out = first.at("fan_out").get<FanOut>();
    Json rows = Json::array();
    for (TaskId id = fan_out.first; id <= fan_out.last; ++id) {
        rows.push_back(settled(call, id));
    }
    return rows;
}

Json task_run_batch(Call& call) {
    const Json& entries = member(call.request, "entries");
    const Json first = create_once(call, [&] {
        return actions::submit_batch(call.ledger, submission_of(call), entries,
                                     text_at(call.request, "file"));
    });
    return {{"first", first["id"]}, {"last", count_at(first, "id") + std::ssize(entries) - 1}};
}

Json task_dry_run(Call& call) {
    const actions::Submission submission = submission_of(call);
    const Board& board = call.ledger.board();
    Task task = actions::draft(board, submission);
    warn_of_unasked(call, task);
    task.round.number = task.last_round = 1;
    task.round.queued_at = task.created_at = task.updated_at = call.ledger.now();

    const Strings matching = matching_machines(board, task);
    const Verdict verdict = route_one(board, task);
    const auto* free_now = std::get_if<verdict::Place>(&verdict);
    const auto* waits = std::get_if<verdict::Wait>(&verdict);
    verdict::Place place = free_now != nullptr ? *free_now : forecast(board, task);
    task.setup = std::move(place.setup);
    if (waits == nullptr || !waits->never) {
        task.machine = place.machine;
    }
    Json view = task_view(call.ledger, task, Prompt::brief);
    view.update(setup_view(task, plan_for(board, task, call.ledger.now())));
    view.update({{"id", nullptr},
                 {"dry_run", true},
                 {"matching_machines", matching},
                 {"prompt", submission.prompt}});
    if (call.online || waits == nullptr || waits->never) {
        view["why"] = reason_of(verdict);
    }
    return view;
}

Json task_retry(Call& call) {
    call.config.require_usable(call.warnings);
    return create_once(call,
                       [&] { return actions::retry(call.ledger, call.id(), call.visitor.user); });
}

Json task_send(Call& call) {
    const auto keys = call.optional<Strings>("keys");
    keys ? actions::press(call.ledger, call.id(), text_at(call.request, "text"), *keys)
         : actions::send(call.ledger, call.id(), call.required<std::string>("text"));
    audit::action(call.ledger, call.ledger.task(call.id()), "sent", call.visitor.user);
    if (const Task task = call.ledger.task(call.id()); task.last_round > task.round.number) {
        call.warnings.push_back(fmt::format("it is delivered when this round has ended; {} is {}",
                                            task_name(task.id), name_of(task.state())));
    }
    return settled(call, call.id());
}

Json task_resume(Call& call) {
    call.config.require_usable(call.warnings);
    actions::resume(call.ledger, call.id(), call.optional<Seconds>("timeout"),
                    call.optional<Limits>("limits").value_or(Limits{}));
    warn_of_lower_limits(call, call.ledger.task(call.id()));
    audit::action(call.ledger, call.ledger.task(call.id()), "resumed", call.visitor.user);
    return settled(call, call.id());
}

Json task_answer(Call& call) {
    actions::answer(call.ledger, call.id(),
                    {text_at(call.request, "request"), call.required<bool>("allow"),
                     text_at(call.request, "reason")},
                    call.visitor.user);
    return settled(call, call.id());
}

Json task_done(Call& call) {
    actions::mark_done(call.ledger, call.id(), call.optional<std::string>("summary"),
                       call.by_person() ? Summary::Source::person : Summary::Source::agent);
    return settled(call, call.id());
}

/// In one turn, or the slot that each frees would start the next.
Json task_close_unfinished(Call& call) {
    const Tasks& live = call.ledger.board().live;
    std::set<TaskId> ids;
    for (const auto& [first, last] :
         call.required<std::vector<std::pair<TaskId, TaskId>>>("ranges")) {
        for (auto at = live.lower_bound(first); at != live.end() && at->first <= last; ++at) {
            if (!at->second.finished()) {
                ids.insert(at->first);
            }
        }
    }
    for (const TaskId id : ids) {
        close_for(call, id);
    }
    return {{"closed", ids}};
}

Json task_close(Call& call) {
    close_for(call, call.id());
    // Answers once the machine has confirmed the stop, unless it cannot.
    call.timeout = Seconds(15);
    call.feed = [&ledger = call.ledger, id = call.id(), prompt = call.prompt()](bool expired) {
        const Task task = ledger.task(id);
        const bool awaited = task.stopping() && !expired &&
                             ledger.board().state_of(task.host()).channel < Channel::lost;
        return awaited ? std::nullopt
                       : std::optional(Json{{"ok", task_view(ledger, task, prompt)}});
    };
    return {};
}

Json task_priority(Call& call) {
    const auto level = call.required<std::string>("priority");
    const auto priority = from_name<Priority>(level);
    if (!priority) {
        throw Error("unknown_priority", "there is no priority \"{}\"; use one of: {}",
                    clip(level, 80), all_names<Priority>());
    }
    actions::set_priority(call.ledger, call.id(), *priority);
    return settled(call, call.id());
}

Operations task_change_operations() {
    return {
        {"task.run", task_run, Effect::changes},
        {"task.dry_run", task_dry_run, Effect::reads},
        {"task.retry", task_retry, Effect::changes},
        {"task.send", task_send, Effect::changes},
        {"task.resume", task_resume, Effect::changes},
        {"task.answer", task_answer, Effect::changes},
        {"task.done", task_done, Effect::finishes_task, ForAgents::own_tasks},
        {"task.close", task_close, Effect::changes},
        {"task.close_unfinished", task_close_unfinished, Effect::changes},
        {"task.priority", task_priority, Effect::changes},
        {"task.run_each", task_run_each, Effect::changes},
        {"task.run_batch", task_run_batch, Effect::changes},
    };
}

}  // namespace pastor::api
