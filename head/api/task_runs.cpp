// The requests that make tasks.

#include "core/api/task_changes.hpp"
#include "core/api/terminal.hpp"
#include "core/forge/work.hpp"
#include "core/policy/tool_patterns.hpp"
#include "head/api/destination.hpp"
#include "head/api/operation.hpp"
#include "head/api/task_changes.hpp"
#include "head/state/actions.hpp"
#include "head/state/batch.hpp"
#include "head/state/chains.hpp"
#include "head/state/following.hpp"
#include "head/state/helpers.hpp"
#include "head/state/planning.hpp"
#include "head/state/submission.hpp"

namespace pastor::api {
namespace {

actions::Submission submission_of(Call& call, const TaskRun& run) {
    call.config.require_usable(call.warnings);
    const Request& request = run.request;
    Strings restrictions = request.layer.deny;
    restrictions.insert(restrictions.end(), request.layer.ask.begin(), request.layer.ask.end());
    for (const auto& pattern : restrictions) {
        if (const auto doubt = pattern_flaw(pattern) ? std::nullopt : pattern_doubt(pattern)) {
            call.warnings.push_back(*doubt);
        }
    }
    actions::Submission submission{request, run.prompt, run.description};
    submission.by = call.client.user;
    submission.attachments = run.attachments;
    submission.after = run.after;
    submission.from = run.from;
    actions::use_named_repo(call.ledger.config(), run.repo_name, submission.request);
    if (run.adopt) {
        submission.request.deliver = destination_for(call, submission.request, *run.adopt);
        submission.title = run.prompt.empty()
                               ? fmt::format("Follow pull request #{}", run.adopt->number)
                               : run.prompt;
        submission.prompt = fmt::format(
            "{}\n{}", prompt_for_adoption(run.adopt->number),
            run.prompt.empty()
                ? "For now, read it and change nothing. Reviews and failed checks will follow."
                : run.prompt);
        following::require_can_follow(actions::draft(call.ledger.board(), submission));
    }
    return submission;
}

actions::Submission linked_submission_of(Call& call, const TaskRun& run) {
    actions::Submission submission = submission_of(call, run);
    chains::link(call.ledger, submission);
    return submission;
}

void warn_of_unasked(Call& call, const Task& task) {
    if (task.request->layer.ask.empty() || task.is_helper()) {
        return;
    }
    if (const auto warning =
            warning_of_unasked(*task.request, *forecast(call.ledger.board(), task).setup)) {
        call.warnings.push_back(*warning);
    }
}

bool writes_in_place(const Task& task) {
    return task.request->repo && !task.finished() && !task.is_helper() && task.after.empty() &&
           task.setup->containment.level == Isolation::none && task.setup->mode != Mode::read_only;
}

/// Only the newest of a long queue are looked at, so that submitting stays quick.
void warn_of_shared_checkout(Call& call, const Task& task) {
    if (!writes_in_place(task)) {
        return;
    }
    const Board& board = call.ledger.board();
    std::set<TaskId> others = board.index.under_way();
    int room = 50;
    const auto& ids = board.live.ids();
    for (auto id = ids.rbegin(); id != ids.rend() && room-- > 0; ++id) {
        others.insert(*id);
    }
    for (const TaskId id : others) {
        const Task& other = board.live.at(id);
        const bool are_apart = pin_of(task) && pin_of(other) && pin_of(task) != pin_of(other);
        if (id != task.id && writes_in_place(other) && other.request->repo == task.request->repo &&
            !are_apart) {
            return call.warnings.push_back(
                fmt::format("{} and {} may write in {} at the same time; --worktree gives a task a "
                            "checkout of its own",
                            task_name(std::min(id, task.id)), task_name(std::max(id, task.id)),
                            task.request->repo.value()));
        }
    }
}

void warn_of_overruled_flags(Call& call, const Task& task) {
    warn_of_lower_limits(call, task);
    const auto& asked_for = task.request->layer.approvals;
    if (const std::string holds = task.setup->oversight.approvals_name(task.setup->mode);
        asked_for && holds != name_of(*asked_for)) {
        call.warnings.push_back(
            fmt::format("approvals is \"{}\" (from {}); a task cannot loosen that", holds,
                        task.setup->origin_of("approvals").text));
    }
    if (const auto& level = task.request->layer.isolation;
        level && level != task.setup->containment.level) {
        call.warnings.push_back(fmt::format("isolation is {} (from {}); the strongest wins",
                                            name_of(task.setup->containment.level),
                                            task.setup->origin_of("isolation").text));
    }
    if (task.request->branch && task.setup->containment.level == Isolation::none) {
        call.warnings.emplace_back(
            "--branch is only recorded, since the task has no workspace of its own; add "
            "--worktree");
    }
}

/// A token that has been seen before gives the task that it made then.
TaskId create_once(Call& call, const std::optional<std::string>& token,
                   const std::function<TaskId()>& create) {
    Store& store = call.ledger.store();
    if (const auto earlier = token ? store.task_with_token(*token) : std::nullopt) {
        return *earlier;
    }
    const TaskId id = create();
    const Task task = call.ledger.task(id);
    warn_of_unasked(call, task);
    warn_of_shared_checkout(call, task);
    if (const auto& deliver = task.request->deliver; deliver && deliver->pull.number > 0) {
        // It may be merged, or from a fork; and only a push after the first look is noticed.
        call.jobs.polls().poll_now(id);
    }
    if (token) {
        store.set_token(id, *token);
    }
    return id;
}

TaskRow task_run(Call& call, const TaskRun& request) {
    const TaskId id = create_once(call, request.token, [&] {
        const Task task =
            call.ledger.task(actions::submit(call.ledger, linked_submission_of(call, request)));
        warn_of_overruled_flags(call, task);
        if (request.is_in_repo) {
            call.warnings.emplace_back(
                "this task gets no repo; to work on the one that you are in, add --repo . or set "
                "use_current_repo = true under [defaults]");
        }
        return task.id;
    });
    return row_after_dispatch(call, id, request.brief);
}

std::vector<TaskRow> task_run_each(Call& call, const TaskRunEach& request) {
    actions::Submission submission = linked_submission_of(call, request);
    const TaskId first = create_once(call, request.token, [&] {
        return actions::submit_to_each(call.ledger, [&](TaskId) { return submission; }).first;
    });
    const auto copies = call.ledger.task(first).fan_out;
    if (!copies) {
        throw Error("usage_error", "that token belongs to {}, which has no copies",
                    task_name(first));
    }
    std::vector<TaskRow> rows;
    for (TaskId id = copies->first; id <= copies->last; ++id) {
        rows.push_back(row_after_dispatch(call, id, request.brief));
    }
    return rows;
}

FanOut task_run_batch(Call& call, const TaskRunBatch& request) {
    const TaskId first = create_once(call, request.token, [&] {
        return actions::submit_batch(call.ledger, submission_of(call, request), request.entries,
                                     request.file);
    });
    row_after_dispatch(call, first, true);
    return {first, first + std::ssize(request.entries) - 1};
}

std::vector<TaskRow> task_run_spread(Call& call, const TaskRunSpread& request) {
    const TaskId first = create_once(call, request.token, [&] {
        return actions::submit_spread(
            call.ledger, submission_of(call, request),
            {request.repos, request.tries, request.agents, request.models});
    });
    const TaskId count =
        std::max<TaskId>(std::ssize(request.repos), 1) * std::max(request.tries, 1);
    std::vector<TaskRow> rows;
    for (TaskId id = first; id < first + count; ++id) {
        rows.push_back(row_after_dispatch(call, id, request.brief));
    }
    return rows;
}

TaskRow task_exec(Call& call, const TaskExec& request) {
    call.config.require_usable(call.warnings);
    const TaskId id = create_once(call, request.token, [&] {
        return actions::exec(call.ledger, request.id, request.command, call.client.user);
    });
    return row_after_dispatch(call, id, true);
}

TaskRow task_retry(Call& call, const TaskRetry& request) {
    call.config.require_usable(call.warnings);
    const TaskId id = create_once(call, request.token, [&] {
        return actions::retry(call.ledger, request.id, call.client.user);
    });
    return row_after_dispatch(call, id, request.brief);
}

DryRunPlan task_dry_run(Call& call, const TaskDryRun& request) {
    const actions::Submission submission = linked_submission_of(call, request);
    const Board& board = call.ledger.board();
    Task task = actions::draft(board, submission);
    warn_of_unasked(call, task);
    task.round.number = task.last_round = 1;
    task.round.queued_at = task.created_at = task.updated_at = call.ledger.now();

    if (!task.after.empty()) {
        task.status = status::AwaitingTasks{task.after};
    }
    const Strings matching = matching_machines(board, task);
    const Verdict verdict = route_one(board, task);
    const auto* free_now = std::get_if<verdict::Place>(&verdict);
    const auto* waits = std::get_if<verdict::Wait>(&verdict);
    verdict::Place place = free_now != nullptr ? *free_now : forecast(board, task);
    task.setup = std::move(place.setup);
    if (waits == nullptr || !waits->never) {
        task.machine = place.machine;
    }
    DryRunPlan view{
        plan_view(call.ledger, task, plan_for(board, task, call.ledger.now()), Prompt::brief)};
    view.prompt = submission.prompt;
    view.dry_run = true;
    view.matching_machines = matching;
    if (call.online || waits == nullptr || waits->never) {
        view.why.emplace(reason_of(verdict));
    }
    return view;
}

}  // namespace

Operations task_run_operations() {
    return {
        operation(task_run, Effect::changes),       operation(task_run_each, Effect::changes),
        operation(task_run_batch, Effect::changes), operation(task_run_spread, Effect::changes),
        operation(task_exec, Effect::changes),      operation(task_retry, Effect::changes),
        operation(task_dry_run, Effect::reads),
    };
}

}  // namespace pastor::api
