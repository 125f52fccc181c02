#include "head/api/destination.hpp"
#include "head/api/operation.hpp"
#include "head/state/audit.hpp"
#include "head/state/leases.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::api {
namespace {

using Status = Workspace::State;

constexpr Seconds kKeepPatience{120};
constexpr Seconds kRemovalPatience{10};

/// Why keeping a change has not succeeded, or nothing while it still may.
std::optional<Error> obstacle(Ledger& ledger, const Task& task, bool expired) {
    const Workspace& workspace = task.workspace.value();
    const std::string name = task_name(task.id);
    if (workspace.state == Status::discarded) {
        return Error("not_kept", "{} was discarded meanwhile", name);
    }
    if (workspace.error) {
        return Error(workspace.state != Status::open && workspace.changes.tip.empty() ? "no_changes"
                                                                                      : "not_kept",
                     "{} was not kept: {}", name, *workspace.error);
    }
    for (const OutboxEntry& parcel : ledger.job_store().parcels(false, 1000)) {
        if (parcel.kind == OutboxKind::push && parcel.task == task.id && parcel.error) {
            return Error(
                "connector_failed", "{}; outbox entry {} is {}", *parcel.error, parcel.id,
                parcel.state == OutboxState::pending ? "tried again later" : name_of(parcel.state));
        }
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
    return !expired && task.workspace.value().removal != Workspace::Removal::none &&
           leases::has_machine(board, task) &&
           board.state_of(task.host()).channel == Channel::connected;
}

void answer_once_removed(Call& call) {
    call.timeout = kRemovalPatience;
    call.feed = [&ledger = call.ledger, id = call.id()](bool expired) -> std::optional<Json> {
        const Task task = ledger.task(id);
        if (awaits_removal(ledger.board(), task, expired)) {
            return std::nullopt;
        }
        return Json{{"ok", workspace_view(ledger.board(), task)}};
    };
}

}  // namespace

Json task_diff(Call& call) {
    const Task task = call.ledger.task(call.id());
    if (!task.workspace) {
        throw Error("no_workspace",
                    "{} has no workspace of its own, so its changes are not known; see --isolation",
                    task_name(task.id));
    }
    if (task.workspace->state == Status::open) {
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
    call.feed = [&store = call.ledger.store(), id = task.id,
                 view = workspace_view(call.ledger.board(), task), stat = call.flag("stat"),
                 cursor = call.optional<std::int64_t>("cursor").value_or(0)](bool) mutable {
        const auto piece = stat ? std::nullopt : store.piece_after(id, Piece::diff, cursor);
        return piece ? Json{{"text", piece->text}, {"cursor", cursor = piece->cursor}}
                     : Json{{"ok", view}};
    };
    return {};
}

/// With "here", it answers with the bundle, and the caller says "task.kept" once it has used that.
Json task_keep(Call& call) {
    const Task task = call.ledger.task(call.id());
    const bool here = call.flag("here");
    PendingDelivery pending;
    pending.by = call.visitor.user;
    pending.with_untracked = call.flag("untracked");
    if (!here) {
        pending.branch = call.optional<std::string>("branch").value_or(task.branch());
        pending.destination = call.flag("pr") && task.workspace
                                  ? std::optional(destination_for(call, task))
                                  : std::nullopt;
    }
    workspaces::keep(call.ledger, task.id, std::move(pending));
    call.wanted_machines = {task.host()};
    call.timeout = kKeepPatience;
    call.feed = [&ledger = call.ledger, id = task.id, here,
                 seen = task.workspace.value().changes.tip](bool expired) -> std::optional<Json> {
        const Task now = ledger.task(id);
        const Workspace& workspace = now.workspace.value();
        Json view = workspace_view(ledger.board(), now);
        view["collected_again"] = workspace.changes.tip != seen;
        if (workspace.state == Status::kept) {
            if (awaits_removal(ledger.board(), now, expired)) {
                return std::nullopt;
            }
        } else if (here && workspace.state == Status::changed && workspace.has_bundle &&
                   !workspace.pending && !workspace.error) {
            view["bundle"] = workspaces::bundle_of(ledger.store(), id);
        } else {
            const auto failure = obstacle(ledger, now, expired);
            return failure ? throw Error(*failure) : std::nullopt;
        }
        return Json{{"ok", view}};
    };
    return {};
}

Json task_kept(Call& call) {
    if (!workspaces::mark_kept(call.ledger, call.id(), call.required<std::string>("as"))) {
        throw Error("not_kept", "{} was discarded or resumed meanwhile", task_name(call.id()));
    }
    answer_once_removed(call);
    return {};
}

Json task_discard(Call& call) {
    workspaces::discard(call.ledger, call.id());
    audit::action(call.ledger, call.ledger.task(call.id()), "discarded", call.visitor.user);
    answer_once_removed(call);
    return {};
}

Operations workspace_operations() {
    return {
        {"task.diff", task_diff, Effect::reads},
        {"task.keep", task_keep, Effect::changes},
        {"task.kept", task_kept, Effect::changes},
        {"task.discard", task_discard, Effect::changes},
    };
}

}  // namespace pastor::api
