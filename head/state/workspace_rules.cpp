#include "head/state/workspace_rules.hpp"

#include "head/state/leases.hpp"
#include "head/state/planning.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::workspaces {
namespace {

/// More are likelier a tool's cache or output than anyone's work.
constexpr std::int64_t kMostUntracked = 1000;

void require_change(const Ledger& ledger, const Task& task) {
    const TaskId id = task.id;
    const std::string name = task_name(id);
    require_no_shell(ledger, id);
    if (task.live()) {
        throw Error("task_live", "{} is still {}; wait for it, or close it", name,
                    task.stopping() ? "stopping" : name_of(task.state()));
    }
    if (!task.workspace && task.setup->containment.level != Isolation::none) {
        throw Error("no_workspace", "{} ended before it had a workspace", name);
    }
    if (!task.workspace) {
        throw Error("no_workspace",
                    "{} had no workspace of its own; run it with --isolation worktree or stronger",
                    name);
    }
    if (task.workspace->state == Workspace::State::unchanged && task.start &&
        task.start->task != id) {
        throw Error("no_changes",
                    "{} changed nothing; the change that it started from is that of {}", name,
                    task_name(task.start->task));
    }
    if (const auto state = task.workspace->state;
        state == Workspace::State::unchanged || state == Workspace::State::discarded) {
        throw Error(
            "no_changes", "{} {}", name,
            state == Workspace::State::unchanged ? "changed nothing" : "was discarded already");
    }
    if (task.workspace->state == Workspace::State::delivering) {
        throw Error(
            "delivering",
            "{} is in the outbox; see `pastor outbox list`, and drop it there to decide again",
            name);
    }
}

void require_reachable_change(const Board& board, const Task& task,
                              const PendingDelivery& pending) {
    if (task.workspace.value().is_only_on_machine() && !leases::has_machine(board, task)) {
        throw Error("no_changes",
                    "the machine of {} is gone, and its change did not reach the head; `pastor "
                    "task diff` may still show it",
                    task_name(task.id));
    }
    if (runs_on_copy(board, task) && pending.is_for_branch_there()) {
        throw Error("usage_error",
                    "{} ran on a copy of {}; run `pastor task keep` on the head's computer, or use "
                    "--here or --pr",
                    task_name(task.id), task.request->repo.value());
    }
    if (task.lease && pending.is_for_branch_there()) {
        throw Error("usage_error", "{} ran in pool {}, which keeps nothing; use --here or --pr",
                    task_name(task.id), task.machine.value());
    }
}

Error already_being_kept(const Task& task) {
    return {"delivering", "{} is already being kept, once {} answers", task_name(task.id),
            task.machine.value()};
}

}  // namespace

void require_can_keep(const Ledger& ledger, const Task& task, const PendingDelivery& pending) {
    require_change(ledger, task);
    const Workspace& workspace = task.workspace.value();
    require_reachable_change(ledger.board(), task, pending);
    // With no repo, a pool's task still has to be kept somehow: as a branch with one commit.
    if (workspace.checkout.base.empty() && (!task.lease || pending.destination)) {
        throw Error("no_changes", "{} has no commit to keep; its files are in {} on {}",
                    task_name(task.id), workspace.checkout.path, task.machine.value());
    }
    if (pending.branch && !is_ref_name(*pending.branch)) {
        throw Error("usage_error", "\"{}\" is not a branch's name", clip(*pending.branch, 80));
    }
    if (pending.is_for_branch_there() && is_repo_address(task.request->repo.value())) {
        throw Error("usage_error",
                    "{} came from an address, so {} has no repo to keep it in; use --here or --pr",
                    task_name(task.id), *task.machine);
    }
    if (const auto& earlier = workspace.pending;
        earlier &&
        (earlier->branch != pending.branch || earlier->destination != pending.destination)) {
        throw already_being_kept(task);
    }
}

void require_can_discard(const Ledger& ledger, const Task& task) {
    if (!task.live() && task.workspace &&
        (task.workspace->stays || task.workspace->removal_error)) {
        return require_no_shell(ledger, task.id);
    }
    require_change(ledger, task);
    const Workspace& workspace = task.workspace.value();
    if (workspace.is_released()) {
        throw Error("no_changes", "{} was kept already, as {}", task_name(task.id),
                    workspace.kept_as.value_or(""));
    }
    if (workspace.pending && workspace.pending->collected &&
        workspace.pending->is_for_branch_there() &&
        ledger.config().find_machine(task.machine.value()) != nullptr) {
        throw already_being_kept(task);
    }
}

bool has_many_untracked(const Workspace& workspace) {
    return workspace.changes.untracked > kMostUntracked && !workspace.checkout.base.empty();
}

std::optional<std::string> objection_to(const Task& task, const PendingDelivery& pending) {
    const Workspace& workspace = task.workspace.value();
    const event::Changed& changes = workspace.changes;
    const std::string place =
        fmt::format("{} on {}", workspace.checkout.path, task.machine.value());
    if (!changes.any) {
        return "it changed nothing";
    }
    if (changes.tip.empty()) {
        return "it has no commit to keep; its files are in " + place;
    }
    if (has_many_untracked(workspace) && !pending.with_untracked) {
        return fmt::format(
            "it has {} files that nobody added to git, most of them in {}/; delete or ignore them "
            "in {} and keep it again, or keep them too with --untracked",
            changes.untracked, changes.untracked_in, place);
    }
    if (!changes.unpushed_submodules.empty() && !pending.is_for_branch_there()) {
        return fmt::format(
            "its submodule {} is at a commit that only {} has; push that and keep it again",
            changes.unpushed_submodules[0], place);
    }
    return std::nullopt;
}

}  // namespace pastor::workspaces
