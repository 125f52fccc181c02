#include "head/workspaces.hpp"

#include "core/base/json.hpp"
#include "core/tasks/lifecycle.hpp"
#include "head/delivery.hpp"
#include "head/pools/leases.hpp"

namespace pastor::workspaces {
namespace {

using Action = frame::Tend::Action;
using Status = Workspace::State;

constexpr std::size_t kMostReconciled = 10'000;

Task undecided(Ledger& ledger, TaskId id) {
    Task task = ledger.task(id);
    const std::string name = task_name(id);
    require_unvisited(ledger, id);
    if (task.live()) {
        throw Error("task_live", "{} is still {}; wait for it, or close it", name,
                    task.stopping() ? "stopping" : name_of(task.state));
    }
    if (!task.workspace && task.setup->containment.level != Isolation::none) {
        throw Error("no_workspace", "{} ended before it had a workspace", name);
    }
    if (!task.workspace) {
        throw Error("no_workspace",
                    "{} had no workspace of its own; run it with --isolation worktree or stronger",
                    name);
    }
    if (const Workspace& workspace = *task.workspace; !workspace.is_held()) {
        throw Error("no_changes", "{} {}", name,
                    workspace.state == Status::unchanged ? "changed nothing"
                    : workspace.kept_as ? "was kept already, as " + *workspace.kept_as
                                        : "was discarded already");
    }
    if (task.workspace->state == Status::delivering) {
        throw Error(
            "delivering",
            "{} is in the outbox; see `pastor outbox list`, and drop it there to decide again",
            name);
    }
    return task;
}

void ask_for_bundle(Ledger& ledger, const Task& task) {
    ledger.send(task.host(),
                frame::Tend{task.id, Action::read_bundle, "", task.workspace.value().bundle_bytes});
}

/// Takes the next step towards the task's wish, or with none towards its bundle, and saves it.
void pursue(Ledger& ledger, Task task) {
    Workspace& workspace = task.workspace.value();
    const Workspace::Wish wish = workspace.wish.value_or(Workspace::Wish{});
    if (wish.branch && !wish.destination) {
        ledger.send(task.host(), frame::Tend{task.id, Action::make_branch, *wish.branch});
    } else if (!workspace.has_bundle) {
        ask_for_bundle(ledger, task);
    } else {
        if (wish.destination) {
            delivery::queue_push(ledger, task);
        }
        workspace.wish.reset();
    }
    ledger.save(std::move(task));
}

void require_reachable_change(const Board& board, const Task& task, const Workspace::Wish& wish) {
    if (task.workspace.value().is_only_on_machine() && !leases::has_machine(board, task)) {
        throw Error("no_changes",
                    "the machine of {} is gone, and its change did not reach the head; `pastor "
                    "task diff` may still show it",
                    task_name(task.id));
    }
    if (task.lease && wish.branch && !wish.destination) {
        throw Error("usage_error", "{} ran in pool {}, which keeps nothing; use --here or --pr",
                    task_name(task.id), task.machine.value());
    }
}

bool awaits_bundle(const Task& task) {
    return task.lease && !task.live() && task.workspace && !task.workspace->error &&
           task.workspace->state == Status::changed && task.workspace->is_only_on_machine();
}

/// As when its keeper died, or its disk was full, before the start could be reported.
bool may_have_unknown_workspace(const Task& task) {
    return !task.live() && !task.workspace && !task.lease && !task.request.visit && task.machine &&
           task.setup->containment.level != Isolation::none;
}

void settle(Ledger& ledger, Task task, Status status) {
    Workspace& workspace = task.workspace.value();
    workspace.state = status;
    workspace.wish.reset();
    workspace.error.reset();
    task.seen = true;
    ledger.store().drop_pieces(task.id, Piece::bundle);
    ledger.send(task.host(), frame::Tend{task.id, Action::remove});
    ledger.record("task." + name_of(status), task, {});
    ledger.save(std::move(task));
}

}  // namespace

void keep(Ledger& ledger, TaskId id, Workspace::Wish wish) {
    Task task = undecided(ledger, id);
    Workspace& workspace = task.workspace.value();
    require_reachable_change(ledger.board(), task, wish);
    // With no repo, a pool's task still has to be kept somehow: as a branch with one commit.
    if (workspace.state == Status::open || workspace.changes.tip.empty() ||
        (workspace.checkout.base.empty() && (!task.lease || wish.destination))) {
        throw Error("no_changes", "{} has no commit to keep{}; its files are in {} on {}",
                    task_name(id),
                    workspace.state == Status::open
                        ? ", since its changes were not collected (resuming it collects them)"
                        : "",
                    workspace.checkout.path, task.machine.value());
    }
    if (wish.branch && !is_ref_name(*wish.branch)) {
        throw Error("usage_error", "\"{}\" is not a branch's name", clip(*wish.branch, 80));
    }
    if (wish.branch && !wish.destination && is_repo_address(task.request.repo.value())) {
        throw Error("usage_error",
                    "{} came from an address, so {} has no repo to keep it in; use --here or --pr",
                    task_name(id), *task.machine);
    }
    if (workspace.wish && Json(*workspace.wish) != Json(wish)) {
        throw Error("delivering", "{} is already being kept, once {} answers", task_name(id),
                    *task.machine);
    }
    workspace.wish = std::move(wish);
    workspace.error.reset();
    pursue(ledger, std::move(task));
}

void discard(Ledger& ledger, TaskId id) {
    settle(ledger, undecided(ledger, id), Status::discarded);
}

void mark_kept(Ledger& ledger, TaskId id, const std::string& as) {
    if (auto task = ledger.store().task(id);
        task && !task->live() && task->workspace && task->workspace->is_held()) {
        task->workspace->kept_as = clip(as, 500);
        settle(ledger, std::move(*task), Status::kept);
    }
}

void take_back(Ledger& ledger, TaskId id) {
    if (auto task = ledger.store().task(id);
        task && task->workspace && task->workspace->state == Status::delivering) {
        task->workspace->state = Status::changed;
        task->workspace->error.reset();
        ledger.save(std::move(*task));
    }
}

void require_usable(const Task& task) {
    if (const auto& workspace = task.workspace;
        workspace && (workspace->wish || workspace->state >= Status::delivering)) {
        throw Error(
            "task_not_live",
            "{} cannot go on, because its changes are {}; start a new task, with --ref for a "
            "branch that you kept",
            task_name(task.id),
            workspace->state > Status::delivering ? name_of(workspace->state) : "being kept");
    }
}

void deliver_if_asked(Ledger& ledger, const Task& task) {
    if (delivery::is_due(task)) {
        Task wishing = task;
        wishing.workspace->wish = {task.branch(), task.request.deliver};
        pursue(ledger, std::move(wishing));
    }
}

void look_for_leftovers(Ledger& ledger, const Task& task) {
    if (may_have_unknown_workspace(task)) {
        ledger.send(task.host(), frame::Tend{task.id, Action::tidy});
    }
}

bool bring_home(Ledger& ledger, const Task& task) {
    const bool wanted = awaits_bundle(task);
    if (wanted && !std::exchange(ledger.machine(task.host()).is_fetching, true)) {
        ask_for_bundle(ledger, task);
    }
    return wanted;
}

void on_machine_gone(Ledger& ledger, Task task, const std::string& why) {
    if (task.workspace && task.workspace->is_only_on_machine()) {
        task.workspace->wish.reset();
        task.workspace->error = why;
        ledger.record("task.not_kept", task, {{"error", why}});
        ledger.save(std::move(task));
    }
}

void on_tended(Ledger& ledger, const std::string& machine, const frame::Tended& answer) {
    auto task = ledger.store().task(answer.task);
    if (answer.checkout && task && task->is_on(machine) && may_have_unknown_workspace(*task)) {
        lifecycle::open_workspace(*task, answer.checkout);
        return ledger.save(std::move(*task));
    }
    if (answer.checkout || !task || !task->is_on(machine) || !task->workspace ||
        !(task->workspace->wish || awaits_bundle(*task))) {
        return;
    }
    Workspace& workspace = *task->workspace;
    const auto size = std::ssize(from_hex(answer.bytes));
    if (answer.error || workspace.bundle_bytes + size > kMaxBundleBytes) {
        workspace.error = clip(answer.error.value_or("the change is too large to travel"), 1000);
        workspace.wish.reset();
        ledger.record("task.not_kept", *task, {{"error", workspace.error}});
        return ledger.save(std::move(*task));
    }
    if (const auto& wish = workspace.wish; wish && wish->branch && !wish->destination) {
        return mark_kept(ledger, task->id,
                         fmt::format("branch {} of {} on {}", *wish->branch,
                                     task->request.repo.value(), machine));
    }
    if (answer.offset == workspace.bundle_bytes && size > 0) {
        if (answer.offset == 0) {
            ledger.store().drop_pieces(task->id, Piece::bundle);
        }
        ledger.store().add_piece(task->id, Piece::bundle, answer.bytes);
        workspace.bundle_bytes += size;
        workspace.has_bundle = answer.last;
        pursue(ledger, std::move(*task));
    }
}

void on_hello(Ledger& ledger, const std::string& machine, const std::vector<TaskId>& workspaces) {
    for (std::size_t at = 0; at < std::min(workspaces.size(), kMostReconciled); ++at) {
        const auto task = ledger.store().task(workspaces[at]);
        if (!task || (!task->live() && !task->is_on(machine)) ||
            may_have_unknown_workspace(*task)) {
            ledger.send(machine, frame::Tend{workspaces[at], Action::tidy});
        } else if (task->workspace && task->workspace->state >= Status::kept) {
            ledger.send(machine, frame::Tend{task->id, Action::remove});
        }
    }
    const auto lease = ledger.board().leases.find(machine);
    for (Task& task : ledger.store().finished_with_held_workspaces(
             lease != ledger.board().leases.end() ? lease->second.pool : machine)) {
        if (task.is_on(machine) && task.workspace->wish) {
            pursue(ledger, std::move(task));
        }
    }
}

std::string bundle_of(Store& store, TaskId id) {
    std::string digits;
    for (auto piece = store.piece_after(id, Piece::bundle, 0); piece;
         piece = store.piece_after(id, Piece::bundle, piece->cursor)) {
        digits += piece->text;
    }
    return digits;
}

void require_unvisited(const Ledger& ledger, TaskId id) {
    if (const auto visit = ledger.board().roster.visit_to(id)) {
        throw Error("task_live", "a shell is open in {}; leave it, or run `pastor task close {}`",
                    task_name(id), task_name(*visit));
    }
}

}  // namespace pastor::workspaces
