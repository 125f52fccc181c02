#include "head/state/workspace_requests.hpp"

#include "core/tasks/input.hpp"
#include "head/state/delivery.hpp"
#include "head/state/workspace_rules.hpp"

namespace pastor::workspaces {
namespace {

frame::WorkspaceRequest request_to_make_branch(Ledger& ledger, const Task& task) {
    const Workspace& workspace = task.workspace.value();
    const std::string& branch = workspace.pending.value().branch.value();
    frame::WorkspaceRequest request{.task = task.id,
                                    .action = Action::make_branch,
                                    .branch = branch,
                                    .may_rename = !task.request->branch && branch == task.branch()};
    if (workspace.is_released()) {
        Plan& plan = request.plan.emplace(
            request_to_read(ledger.config(), task, request.action).plan.value());
        plan.repo = task.request->repo;
        plan.change = task.change();
        request.bundle =
            workspace.has_bundle ? ledger.store().joined_pieces(task.id, Piece::bundle) : "";
    }
    return request;
}

/// A branch is made even if the head can have no bundle. With one, the task can go on after `keep`.
bool awaits_bundle_to_keep(const Workspace& workspace) {
    return !workspace.has_bundle && !workspace.no_bundle && !workspace.is_released();
}

/// Only a discard takes the other work that a workspace may hold.
Action removal_of(const Task& task) {
    return task.was_discarded() || task.workspace.value().removal == Workspace::Removal::whole
               ? Action::remove
               : Action::release;
}

}  // namespace

frame::WorkspaceRequest request_to_read(const Config& config, const Task& task, Action action) {
    Plan plan;
    plan.kind = task.setup->kind;
    plan.containment = task.setup->containment;
    plan.pass_env = task.setup->pass_env;
    plan.hosts_env = config.agent(task.setup->agent).env;
    const Flock* flock = config.find_flock(task.flock);
    const Machine* machine = config.find_machine(task.machine.value());
    if (flock != nullptr && machine != nullptr) {
        plan.env = shared_env(config, *flock, *machine);
    }
    return {.task = task.id,
            .action = action,
            .plan = std::move(plan),
            .subject = task.summary ? task.summary->title : ""};
}

void ask_for_bundle(Ledger& ledger, const Task& task) {
    ledger.send(task.host(), frame::WorkspaceRequest{task.id, Action::read_bundle, "",
                                                     task.workspace.value().bundle_bytes});
}

void ask_for_removal(Ledger& ledger, const Task& task) {
    ledger.send(task.host(), removal_of(task) == Action::release
                                 ? request_to_read(ledger.config(), task, Action::release)
                                 : frame::WorkspaceRequest{task.id, Action::remove});
}

void give_up(Ledger& ledger, const Task& task, const std::string& why) {
    const Task now = ledger.apply(task.id, input::FailToKeep{why});
    // Another task may wait for the bundle that keeping would have fetched.
    if (const Workspace& workspace = now.workspace.value();
        workspace.wants_bundle && !workspace.no_bundle && workspace.change_is_only_on_machine()) {
        ask_for_bundle(ledger, now);
    }
}

void pursue(Ledger& ledger, const Task& task) {
    const Workspace& workspace = task.workspace.value();
    const auto& pending = workspace.pending;
    if (pending && !pending->collected) {
        ledger.send(task.host(), request_to_read(ledger.config(), task, Action::collect));
    } else if (const auto objection = pending ? objection_to(task, *pending) : std::nullopt) {
        give_up(ledger, task, *objection);
    } else if (awaits_bundle_to_keep(workspace)) {
        ask_for_bundle(ledger, task);
    } else if (pending && pending->is_for_branch_there()) {
        ledger.send(task.host(), request_to_make_branch(ledger, task));
    } else if (!workspace.has_bundle) {
        // A pool's machine is about to go, so that is news even if nobody has asked.
        if (pending || (task.lease && !task.live())) {
            give_up(ledger, task,
                    workspace.no_bundle.value_or(
                        "the head has no copy of its change; use the branch that it was kept as"));
        }
    } else {
        if (pending && pending->destination) {
            delivery::queue_push(ledger, task);
        }
        ledger.apply(task.id, input::HandOver{});
    }
}

bool awaits_bundle(const Task& task) {
    const auto& workspace = task.workspace;
    return workspace && workspace->change_is_only_on_machine() && !workspace->no_bundle &&
           (workspace->wants_bundle || (task.lease && !task.live() && !workspace->error));
}

bool may_have_unknown_workspace(const Task& task) {
    return !task.live() && !task.workspace && !task.lease && !task.visit && task.machine &&
           task.setup->containment.level != Isolation::none;
}

std::optional<Action> awaited_action(const Task& task) {
    const Workspace& workspace = task.workspace.value();
    if (const auto& pending = workspace.pending) {
        const bool makes_branch =
            pending->is_for_branch_there() && !awaits_bundle_to_keep(workspace);
        return !pending->collected ? Action::collect
               : makes_branch      ? Action::make_branch
                                   : Action::read_bundle;
    }
    if (awaits_bundle(task)) {
        return Action::read_bundle;
    }
    if (!task.live() && (workspace.removal != Workspace::Removal::none || workspace.stays)) {
        return removal_of(task);
    }
    return std::nullopt;
}

}  // namespace pastor::workspaces
