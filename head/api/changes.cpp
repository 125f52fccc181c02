#include "head/api/call.hpp"
#include "head/api/destination.hpp"
#include "head/audit.hpp"
#include "head/pools/leases.hpp"
#include "head/workspaces.hpp"

namespace pastor::api {
namespace {

using Status = Workspace::State;

constexpr Seconds kKeepPatience{120};

/// Why keeping a change has not succeeded, or nothing while it still may.
std::optional<Error> obstacle(Ledger& ledger, const Task& task, bool expired) {
    const Workspace& workspace = task.workspace.value();
    const std::string name = task_name(task.id);
    if (workspace.error) {
        return Error("not_kept", "{} was not kept: {}", name, *workspace.error);
    }
    for (const Parcel& parcel : ledger.job_store().parcels(false, 1000)) {
        if (parcel.kind == ParcelKind::push && parcel.task == task.id && parcel.error) {
            return Error(
                "connector_failed", "{}; outbox entry {} is {}", *parcel.error, parcel.id,
                parcel.state == ParcelState::pending ? "tried again later" : name_of(parcel.state));
        }
    }
    if (workspace.wish && ledger.board().state_of(task.host()).channel >= Channel::lost) {
        return Error("machine_unreachable", "{} is not connected; {}", *task.machine,
                     workspace.wish->branch ? name + " is kept when it is back"
                                            : "try again when it is back");
    }
    return expired ? std::optional(Error(
                         "timeout", "{} is still being kept; see `pastor task describe`", name))
                   : std::nullopt;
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
                                    : "its last round was lost before its changes were "
                                      "collected; resuming it collects them";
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
    Workspace::Wish wish;
    wish.by = call.visitor.user;
    if (!here) {
        wish.branch = call.optional<std::string>("branch").value_or(task.branch());
        wish.destination = call.flag("pr") && task.workspace
                               ? std::optional(destination_for(call, task))
                               : std::nullopt;
    }
    workspaces::keep(call.ledger, task.id, std::move(wish));
    call.wanted_machines = {task.host()};
    call.patience = kKeepPatience;
    call.feed = [&ledger = call.ledger, id = task.id, here](bool expired) -> std::optional<Json> {
        const Task now = ledger.task(id);
        Json view = workspace_view(ledger.board(), now);
        if (here && now.workspace.value().has_bundle) {
            view["bundle"] = workspaces::bundle_of(ledger.store(), id);
        } else if (now.workspace.value().is_held()) {
            const auto failure = obstacle(ledger, now, expired);
            return failure ? throw Error(*failure) : std::nullopt;
        }
        return Json{{"ok", view}};
    };
    audit::action(call.ledger, task, "kept", call.visitor.user);
    return {};
}

Json task_kept(Call& call) {
    workspaces::mark_kept(call.ledger, call.id(), call.required<std::string>("as"));
    return workspace_view(call.ledger.board(), call.ledger.task(call.id()));
}

Json task_discard(Call& call) {
    workspaces::discard(call.ledger, call.id());
    const Task task = call.ledger.task(call.id());
    audit::action(call.ledger, task, "discarded", call.visitor.user);
    return workspace_view(call.ledger.board(), task);
}

}  // namespace pastor::api
