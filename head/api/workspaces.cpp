#include "head/state/workspaces.hpp"

#include "core/api/workspace.hpp"
#include "head/api/destination.hpp"
#include "head/api/operation.hpp"
#include "head/state/audit.hpp"
#include "head/state/following.hpp"
#include "head/state/leases.hpp"
#include "head/state/outbox.hpp"
#include "head/state/planning.hpp"

namespace pastor::api {
namespace {

constexpr Seconds kKeepTimeout{120};
constexpr Seconds kRemovalTimeout{10};

/// Why keeping a change has not succeeded, or nothing while it still may.
std::optional<Error> obstacle(Ledger& ledger, const Task& task, bool expired) {
    const Workspace& workspace = task.workspace.value();
    const std::string name = task_name(task.id);
    if (workspace.state == Workspace::State::discarded) {
        return Error("not_kept", "{} was discarded meanwhile", name);
    }
    if (workspace.error) {
        return Error(workspace.state != Workspace::State::open && workspace.changes.tip.empty()
                         ? "no_changes"
                         : "not_kept",
                     "{} was not kept: {}", name, *workspace.error);
    }
    if (const auto push = ledger.job_store().unsettled_push(task.id); push && push->error) {
        return Error(
            "connector_failed", "{}; outbox entry {} is {}", *push->error, push->id,
            push->state == OutboxState::pending ? "tried again later" : name_of(push->state));
    }
    if (workspace.pending && ledger.board().state_of(task.host()).channel >= Channel::lost) {
        return Error("machine_unreachable", "{} is not connected; {}", *task.machine,
                     workspace.pending->branch ? name + " is kept when it is back"
                                               : "try again when it is back");
    }
    return expired ? std::optional(Error(
                         "timeout", "{} is still being kept; see `pastor task describe`", name))
                   : std::nullopt;
}

/// Whether the machine is about to say what it has left of the workspace.
bool awaits_removal(const Board& board, const Task& task, bool expired) {
    const Workspace& workspace = task.workspace.value();
    return !expired && workspace.removal != Workspace::Removal::none && !workspace.removal_error &&
           leases::has_machine(board, task) &&
           board.state_of(task.host()).channel == Channel::connected;
}

template <typename Op>
LongAnswer<Op> answer_once_removed(Call& call, const Op& request) {
    call.timeout = kRemovalTimeout;
    return [&ledger = call.ledger, id = request.id](bool expired) -> Next<Op> {
        const Task task = ledger.task(id);
        if (awaits_removal(ledger.board(), task, expired)) {
            return std::nullopt;
        }
        return workspace_view(ledger.board(), task);
    };
}

LongAnswer<TaskDiff> live_diff(Call& call, const Task& task, const TaskDiff& request) {
    call.timeout = kKeepTimeout;
    call.warnings.push_back(task_name(task.id) + " is running; this is its diff so far");
    return [diff = workspaces::peek(call.ledger, task),
            view = workspace_view(call.ledger.board(), task),
            is_sent = request.stat](bool expired) mutable -> Next<TaskDiff> {
        if (diff->error || (expired && !diff->is_whole)) {
            throw Error("runtime_error", "the diff of {} could not be made: {}",
                        task_name(view.task),
                        clip(diff->error.value_or("its machine does not answer"), 1000));
        }
        if (!diff->is_whole) {
            return std::nullopt;
        }
        if (!std::exchange(is_sent, true)) {
            return DiffPiece{diff->text};
        }
        view.stat = diff->changed.value_or(event::Changed{}).stat;
        view.tip.clear();
        view.remarks.clear();
        return view;
    };
}

LongAnswer<TaskDiff> task_diff(Call& call, const TaskDiff& request) {
    const Task task = call.ledger.task(request.id);
    if (request.live && task.placed() && task.workspace &&
        task.workspace->state == Workspace::State::open &&
        call.ledger.board().state_of(task.host()).channel == Channel::connected) {
        return live_diff(call, task, request);
    }
    if (!task.workspace && task.live() && task.setup->containment.level != Isolation::none) {
        throw Error("no_workspace", "{} is {}, and has no workspace yet", task_name(task.id),
                    name_of(task.state()));
    }
    if (!task.workspace) {
        throw Error("no_workspace",
                    "{} has no workspace of its own, so its changes are not known; see --isolation",
                    task_name(task.id));
    }
    if (task.workspace->state == Workspace::State::open) {
        const std::string why = task.live() ? "its changes are collected when this round ends"
                                : !leases::has_machine(call.ledger.board(), task)
                                    ? "its machine went before its changes were collected"
                                    : "its last round ended before its changes were "
                                      "collected; keeping it collects them";
        if (!task.workspace->changes.any) {
            throw Error("no_changes", "{} has no diff yet: {}", task_name(task.id), why);
        }
        call.warnings.push_back("this is the diff of an earlier round; " + why);
    }
    return [&store = call.ledger.store(), view = workspace_view(call.ledger.board(), task),
            stat = request.stat, cursor = request.cursor](bool) mutable -> Next<TaskDiff> {
        const auto piece = stat ? std::nullopt : store.piece_after(view.task, Piece::diff, cursor);
        if (!piece) {
            return view;
        }
        cursor = piece->cursor;
        return DiffPiece{piece->text, cursor};
    };
}

/// What the user has said takes the place of what the task's job did.
void apply_options(const Task& task, const PullOptions& given, PullOptions& pull) {
    if (given.base && !is_ref_name(*given.base)) {
        throw Error("usage_error", "\"{}\" is not a branch's name", clip(*given.base, 80));
    }
    if (given.title && trim(*given.title).empty()) {
        throw Error("usage_error", "the title is empty");
    }
    if (!given.follow.on.empty()) {
        following::require_can_follow(task);
        pull.follow = given.follow;
    }
    for (const auto text : {&PullOptions::title, &PullOptions::body, &PullOptions::base}) {
        pull.*text = given.*text ? given.*text : pull.*text;
    }
    pull.ready = pull.ready || given.ready;
    pull.labels = joined_without_repeats(pull.labels, given.labels);
    pull.reviewers = joined_without_repeats(pull.reviewers, given.reviewers);
}

LongAnswer<TaskKeep> task_keep(Call& call, const TaskKeep& request) {
    if (const auto push = replaceable_push(call, request.id)) {
        outbox::drop(call.ledger, push->id);
    }
    const Task task = call.ledger.task(request.id);
    PendingDelivery pending;
    pending.by = call.client.user;
    pending.with_untracked = request.untracked;
    const bool goes_back = request.takes_bundle && !request.here && !request.pr &&
                           runs_on_copy(call.ledger.board(), task);
    if (!request.here && !goes_back) {
        pending.branch = request.branch.value_or(task.branch());
        if (request.pr && task.workspace) {
            pending.destination = destination_for(call, task, request.to);
            apply_options(task, request.pull.value_or(PullOptions{}), pending.destination->pull);
        }
    }
    workspaces::keep(call.ledger, task.id, std::move(pending));
    call.wanted_machines = {task.host()};
    call.timeout = kKeepTimeout;
    return [&ledger = call.ledger, id = task.id, here = request.here || goes_back, goes_back,
            seen = task.workspace.value().changes.tip](bool expired) -> Next<TaskKeep> {
        const Task now = ledger.task(id);
        const Workspace& workspace = now.workspace.value();
        KeptWorkspace view{workspace_view(ledger.board(), now), workspace.changes.tip != seen};
        const bool is_settled = !workspace.pending && !workspace.error;
        if (workspace.state == Workspace::State::kept && is_settled && !here) {
            if (awaits_removal(ledger.board(), now, expired)) {
                return std::nullopt;
            }
        } else if (here && workspace.has_bundle && is_settled &&
                   (workspace.state == Workspace::State::changed ||
                    workspace.state == Workspace::State::kept)) {
            view.foundation = now.foundation();
            view.bundle = ledger.store().joined_pieces(id, Piece::bundle);
            if (goes_back) {
                view.repo = now.request->repo.value();
            }
        } else if (const auto failure = obstacle(ledger, now, expired)) {
            throw Error(*failure);
        } else {
            return std::nullopt;
        }
        return view;
    };
}

LongAnswer<TaskKept> task_kept(Call& call, const TaskKept& request) {
    if (!workspaces::mark_kept(call.ledger, request.id, request.as, request.tip)) {
        throw Error("not_kept", "{} was discarded or resumed meanwhile", task_name(request.id));
    }
    return answer_once_removed(call, request);
}

WorkspaceRow task_not_kept(Call& call, const TaskNotKept& request) {
    workspaces::mark_not_kept(call.ledger, request.id, request.why, request.tip);
    const Task task = call.ledger.task(request.id);
    if (!task.workspace) {
        throw Error("no_workspace", "{} has no workspace of its own", task_name(task.id));
    }
    return workspace_view(call.ledger.board(), task);
}

LongAnswer<TaskDiscard> task_discard(Call& call, const TaskDiscard& request) {
    workspaces::discard(call.ledger, request.id);
    audit::action(call.ledger, call.ledger.task(request.id), "discarded", call.client.user);
    return answer_once_removed(call, request);
}

}  // namespace

Operations workspace_operations() {
    return {
        operation(task_diff, Effect::reads),      operation(task_keep, Effect::changes),
        operation(task_kept, Effect::changes),    operation(task_not_kept, Effect::changes),
        operation(task_discard, Effect::changes),
    };
}

}  // namespace pastor::api
