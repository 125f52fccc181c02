#include "head/state/workspaces.hpp"

#include "core/tasks/input.hpp"
#include "head/state/audit.hpp"
#include "head/state/delivery.hpp"
#include "head/state/leases.hpp"
#include "head/state/workspace_requests.hpp"
#include "head/state/workspace_rules.hpp"

namespace pastor::workspaces {
namespace {

/// For `input::Keep` and `input::Discard`.
void settle(Ledger& ledger, TaskId id, const TaskInput& decision) {
    const Task task = ledger.apply(id, decision);
    if (task.was_discarded()) {
        ledger.store().drop_pieces(id, Piece::bundle);
        ledger.store().drop_pieces(id, Piece::conversation);
        ledger.store().drop_start_bundle(id);
    }
    ask_for_removal(ledger, task);
}

}  // namespace

void keep(Ledger& ledger, TaskId id, PendingDelivery pending) {
    const Task task = ledger.task(id);
    require_can_keep(ledger, task, pending);
    const Workspace& workspace = task.workspace.value();
    if (workspace.pending) {
        ledger.apply(id, input::AskToKeep{std::move(pending)});
        return;
    }
    const bool is_reachable = leases::has_machine(ledger.board(), task) &&
                              ledger.board().state_of(task.host()).channel == Channel::connected;
    pending.collected =
        workspace.is_released() || (!is_reachable && !pending.is_for_branch_there() &&
                                    ((workspace.has_bundle && !workspace.is_only_on_machine()) ||
                                     !leases::has_machine(ledger.board(), task)));
    pursue(ledger, ledger.apply(id, input::AskToKeep{std::move(pending)}));
}

void discard(Ledger& ledger, TaskId id) {
    require_can_discard(ledger, ledger.task(id));
    settle(ledger, id, input::Discard{});
}

bool mark_kept(Ledger& ledger, TaskId id, const std::string& as,
               const std::optional<std::string>& tip) {
    auto task = ledger.store().task(id);
    if (tip && task && task->workspace &&
        (task->workspace->changes.tip != tip || task->workspace->state == Workspace::State::open)) {
        return false;  // A later round has worked on it.
    }
    const bool was_kept =
        task && task->workspace && task->workspace->state == Workspace::State::kept;
    if (!task || task->live() || !task->workspace ||
        !(was_kept || task->workspace->is_undecided())) {
        return was_kept;
    }
    audit::action(ledger, *task, "kept", task->workspace->kept_by.value_or(task->started_by));
    settle(ledger, id, input::Keep{as});
    return true;
}

void mark_not_kept(Ledger& ledger, TaskId id, const std::string& why,
                   const std::optional<std::string>& tip) {
    const Task task = ledger.task(id);
    const auto& workspace = task.workspace;
    if (!task.live() && workspace && workspace->state == Workspace::State::changed &&
        !workspace->pending && (!tip || workspace->changes.tip == tip)) {
        give_up(ledger, task, why);
    }
}

void take_back(Ledger& ledger, TaskId id) {
    if (auto task = ledger.store().task(id);
        task && task->workspace && task->workspace->state == Workspace::State::delivering) {
        ledger.apply(id, input::DropPush{});
    }
}

void on_task_ended(Ledger& ledger, const Task& task) {
    const auto& workspace = task.workspace;
    if (task.live()) {
        // Checks take long, and a pool's machine may go meanwhile.
        if (task.lease && task.round.kind == RoundKind::check && workspace &&
            workspace->change_is_only_on_machine()) {
            fetch_bundle(ledger, task);
        }
        return;
    }
    if (workspace && workspace->state == Workspace::State::changed && workspace->kept_as &&
        workspace->changes.tip == workspace->kept_tip) {
        settle(ledger, task.id, input::Keep{*workspace->kept_as});  // It has added nothing since.
    } else if (const auto destination = delivery::due_to(ledger, task)) {
        const PendingDelivery pending{
            .branch = task.branch(), .destination = destination, .collected = true};
        pursue(ledger, ledger.apply(task.id, input::AskToKeep{pending}));
    } else if (may_have_unknown_workspace(task)) {
        ledger.send(task.host(), frame::WorkspaceRequest{task.id, Action::tidy});
    }
    if (task.is_helper()) {
        ledger.store().drop_start_bundle(task.id);
    }
}

void ask_again_for_removal(Ledger& ledger, const Task& task) {
    if (!task.live() && task.workspace && task.workspace->removal != Workspace::Removal::none) {
        ask_for_removal(ledger, task);
    }
}

void fetch_bundle(Ledger& ledger, const Task& task) {
    if (!task.workspace.value().wants_bundle) {
        ask_for_bundle(ledger, ledger.apply(task.id, input::WantBundle{}));
    }
}

std::shared_ptr<const LiveDiff> peek(Ledger& ledger, const Task& task) {
    auto diff = ledger.live_diff(task.id).lock();
    if (!diff || diff->is_whole) {
        ledger.live_diff(task.id) = diff = std::make_shared<LiveDiff>();
        ledger.send(task.host(), request_to_read(ledger.config(), task, Action::peek));
    }
    return diff;
}

bool bring_home(Ledger& ledger, const Task& task) {
    const bool wanted = awaits_bundle(task);
    if (wanted && !std::exchange(ledger.machine(task.host()).is_fetching, true)) {
        ask_for_bundle(ledger, task);
    }
    return wanted;
}

void on_machine_gone(Ledger& ledger, const Task& task, const std::string& why) {
    if (task.workspace && task.workspace->state == Workspace::State::open &&
        task.workspace->has_bundle) {
        // Its last round is lost, but not what the rounds before it had made.
        workspaces::on_machine_gone(
            ledger, ledger.apply(task.id, input::Collect{task.workspace->changes}), why);
    } else if (task.workspace && task.workspace->is_only_on_machine()) {
        ledger.apply(task.id, input::LackBundle{why});
        give_up(ledger, task, why);
    } else if (task.workspace && task.workspace->pending) {
        pursue(ledger, ledger.apply(task.id, input::ReadyToKeep{}));
    } else if (task.workspace && task.workspace->stays) {
        ledger.apply(task.id,
                     input::Remove{false, {"Its other work went with its machine: " + why}});
    } else if (task.workspace && task.workspace->removal_error) {
        ledger.apply(task.id, input::Remove{false, {}});
    }
}

}  // namespace pastor::workspaces
