#include "head/state/workspaces.hpp"

#include "core/base/json.hpp"
#include "core/tasks/lifecycle.hpp"
#include "head/state/audit.hpp"
#include "head/state/delivery.hpp"
#include "head/state/leases.hpp"

namespace pastor::workspaces {
namespace {

using Action = frame::Tend::Action;
using Status = Workspace::State;
using Removal = Workspace::Removal;

constexpr std::size_t kMostReconciled = 10'000;
/// More are likelier a tool's cache or output than anyone's work.
constexpr std::int64_t kMostUntracked = 1000;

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
    if (const Workspace& workspace = *task.workspace; !workspace.is_undecided()) {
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

bool is_for_branch_there(const PendingDelivery& wish) { return wish.branch && !wish.destination; }

void ask_for_bundle(Ledger& ledger, const Task& task) {
    ledger.send(task.host(),
                frame::Tend{task.id, Action::read_bundle, "", task.workspace.value().bundle_bytes});
}

/// With as much of a plan as tells the machine what to redact, and how much memory it may use.
frame::Tend order_to_read(const Config& config, const Task& task, Action action) {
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
    return {.task = task.id, .action = action, .plan = std::move(plan)};
}

/// Why the change, as it was last collected, cannot be kept in that way.
std::optional<std::string> objection_to(const Task& task, const PendingDelivery& wish) {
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
    if (changes.untracked > kMostUntracked && !wish.with_untracked &&
        !workspace.checkout.base.empty()) {
        return fmt::format(
            "it has {} files that nobody added to git, most of them in {}/; delete or ignore them "
            "in {} and keep it again, or keep them too with --untracked",
            changes.untracked, changes.untracked_in, place);
    }
    if (!changes.unpushed_submodules.empty() && !is_for_branch_there(wish)) {
        return fmt::format(
            "its submodule {} is at a commit that only {} has; push that and keep it again",
            changes.unpushed_submodules[0], place);
    }
    return std::nullopt;
}

void give_up(Ledger& ledger, Task task, const std::string& why) {
    Workspace& workspace = task.workspace.value();
    workspace.error = clip(why, 1000);
    workspace.wish.reset();
    ledger.record("task.not_kept", task, {{"error", workspace.error}});
    ledger.save(std::move(task));
}

/// Takes the next step towards the task's wish, or with none towards its bundle, and saves it.
void pursue(Ledger& ledger, Task task) {
    Workspace& workspace = task.workspace.value();
    const auto wish = workspace.wish;
    if (wish && !wish->collected) {
        ledger.send(task.host(), order_to_read(ledger.config(), task, Action::collect));
    } else if (const auto objection = wish ? objection_to(task, *wish) : std::nullopt) {
        return give_up(ledger, std::move(task), *objection);
    } else if (wish && is_for_branch_there(*wish)) {
        ledger.send(task.host(), frame::Tend{.task = task.id,
                                             .action = Action::make_branch,
                                             .branch = *wish->branch,
                                             .may_rename = !task.request.branch &&
                                                           wish->branch == task.branch()});
    } else if (!workspace.has_bundle) {
        ask_for_bundle(ledger, task);
    } else {
        if (wish && wish->destination) {
            delivery::queue_push(ledger, task);
        }
        workspace.wish.reset();
    }
    ledger.save(std::move(task));
}

void require_reachable_change(const Board& board, const Task& task, const PendingDelivery& wish) {
    if (task.workspace.value().is_only_on_machine() && !leases::has_machine(board, task)) {
        throw Error("no_changes",
                    "the machine of {} is gone, and its change did not reach the head; `pastor "
                    "task diff` may still show it",
                    task_name(task.id));
    }
    if (task.lease && is_for_branch_there(wish)) {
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

void ask_for_removal(Ledger& ledger, const Task& task) {
    const Workspace& workspace = task.workspace.value();
    ledger.send(task.host(), workspace.state == Status::kept && workspace.removal != Removal::whole
                                 ? order_to_read(ledger.config(), task, Action::release)
                                 : frame::Tend{task.id, Action::remove});
}

void settle(Ledger& ledger, Task task, Status status) {
    Workspace& workspace = task.workspace.value();
    workspace.state = status;
    workspace.wish.reset();
    workspace.error.reset();
    workspace.removal = status == Status::kept ? Removal::if_saved : Removal::whole;
    workspace.left = status == Status::kept ? workspace.changes.unsaved : Strings{};
    workspace.stays = !workspace.left.empty();
    task.seen = true;
    ledger.store().drop_pieces(task.id, Piece::bundle);
    ask_for_removal(ledger, task);
    ledger.record("task." + name_of(status), task, {});
    ledger.save(std::move(task));
}

void on_collected(Ledger& ledger, Task task, const frame::Tended& answer) {
    Workspace& workspace = task.workspace.value();
    if (answer.changed) {
        lifecycle::apply(task, *answer.changed, ledger.now());
        ledger.store().drop_pieces(task.id, Piece::diff);
    } else if (!answer.last) {
        // Redacting can make a diff longer.
        workspace.diff_bytes += std::ssize(answer.bytes) + 1024;
        if (workspace.diff_bytes > static_cast<std::int64_t>(4 * kMaxDiffBytes)) {
            return give_up(ledger, std::move(task), "its machine sent more than a diff may hold");
        }
        ledger.store().add_piece(task.id, Piece::diff, answer.bytes);
    } else {
        workspace.wish.value().collected = true;
        return pursue(ledger, std::move(task));
    }
    ledger.save(std::move(task));
}

void on_bundle_piece(Ledger& ledger, Task task, const frame::Tended& answer) {
    Workspace& workspace = task.workspace.value();
    const auto size = std::ssize(from_hex(answer.bytes));
    if (workspace.bundle_bytes + size > kMaxBundleBytes) {
        return give_up(ledger, std::move(task), "the change is too large to travel");
    }
    if (answer.offset == workspace.bundle_bytes && size > 0) {
        if (answer.offset == 0) {
            ledger.store().drop_pieces(task.id, Piece::bundle);
        }
        ledger.store().add_piece(task.id, Piece::bundle, answer.bytes);
        workspace.bundle_bytes += size;
        workspace.has_bundle = answer.last;
        pursue(ledger, std::move(task));
    }
}

void on_removed(Ledger& ledger, Task task, const frame::Tended& answer) {
    constexpr std::size_t kMostSentences = 20;
    Workspace& workspace = task.workspace.value();
    workspace.removal = Removal::none;
    workspace.stays = answer.stays || answer.error;
    workspace.left = answer.error ? Strings{"Its workspace could not be removed: " + *answer.error}
                                  : answer.left;
    workspace.left.resize(std::min(workspace.left.size(), kMostSentences));
    for (auto& sentence : workspace.left) {
        sentence = clip(sentence, 1000);
    }
    ledger.save(std::move(task));
}

/// What the head is waiting for the machine to do with the workspace.
std::optional<Action> awaited_action(const Task& task) {
    const Workspace& workspace = task.workspace.value();
    if (const auto& wish = workspace.wish) {
        return !wish->collected             ? Action::collect
               : is_for_branch_there(*wish) ? Action::make_branch
                                            : Action::read_bundle;
    }
    if (workspace.removal == Removal::whole) {
        return Action::remove;
    }
    if (workspace.removal == Removal::if_saved || workspace.stays) {
        return Action::release;
    }
    return awaits_bundle(task) ? std::optional(Action::read_bundle) : std::nullopt;
}

}  // namespace

void keep(Ledger& ledger, TaskId id, PendingDelivery wish) {
    Task task = undecided(ledger, id);
    Workspace& workspace = task.workspace.value();
    require_reachable_change(ledger.board(), task, wish);
    // With no repo, a pool's task still has to be kept somehow: as a branch with one commit.
    if (workspace.checkout.base.empty() && (!task.lease || wish.destination)) {
        throw Error("no_changes", "{} has no commit to keep; its files are in {} on {}",
                    task_name(id), workspace.checkout.path, task.machine.value());
    }
    if (wish.branch && !is_ref_name(*wish.branch)) {
        throw Error("usage_error", "\"{}\" is not a branch's name", clip(*wish.branch, 80));
    }
    if (is_for_branch_there(wish) && is_repo_address(task.request.repo.value())) {
        throw Error("usage_error",
                    "{} came from an address, so {} has no repo to keep it in; use --here or --pr",
                    task_name(id), *task.machine);
    }
    if (const auto& earlier = workspace.wish) {
        if (earlier->branch != wish.branch || earlier->destination != wish.destination) {
            throw Error("delivering", "{} is already being kept, once {} answers", task_name(id),
                        *task.machine);
        }
        workspace.wish->with_untracked = wish.with_untracked;
        return ledger.save(std::move(task));
    }
    const bool is_reachable = leases::has_machine(ledger.board(), task) &&
                              ledger.board().state_of(task.host()).channel == Channel::connected;
    wish.collected = !is_reachable && !is_for_branch_there(wish) &&
                     (workspace.has_bundle || !leases::has_machine(ledger.board(), task));
    workspace.kept_by = wish.by;
    workspace.wish = std::move(wish);
    workspace.error.reset();
    pursue(ledger, std::move(task));
}

void discard(Ledger& ledger, TaskId id) {
    if (Task task = ledger.task(id); task.workspace && task.workspace->stays) {
        require_unvisited(ledger, id);
        task.workspace->stays = false;
        task.workspace->left.clear();
        task.workspace->removal = Removal::whole;
        ask_for_removal(ledger, task);
        return ledger.save(std::move(task));
    }
    Task task = undecided(ledger, id);
    if (awaited_action(task) == Action::make_branch &&
        ledger.config().find_machine(task.machine.value()) != nullptr) {
        throw Error("delivering", "{} is already being kept, once {} answers", task_name(id),
                    *task.machine);
    }
    settle(ledger, std::move(task), Status::discarded);
}

bool mark_kept(Ledger& ledger, TaskId id, const std::string& as) {
    auto task = ledger.store().task(id);
    if (!task || task->live() || !task->workspace || !task->workspace->is_undecided()) {
        return task && task->workspace && task->workspace->state == Status::kept;
    }
    task->workspace->kept_as = clip(as, 500);
    audit::action(ledger, *task, "kept", task->workspace->kept_by.value_or(task->started_by));
    settle(ledger, std::move(*task), Status::kept);
    return true;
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
        wishing.workspace->wish = {
            .branch = task.branch(), .destination = task.request.deliver, .collected = true};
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
        give_up(ledger, std::move(task), why);
    } else if (task.workspace && task.workspace->wish) {
        task.workspace->wish->collected = true;
        pursue(ledger, std::move(task));
    } else if (task.workspace && std::exchange(task.workspace->stays, false)) {
        task.workspace->left = {"Its other work went with its machine: " + why};
        ledger.save(std::move(task));
    }
}

void on_tended(Ledger& ledger, const std::string& machine, const frame::Tended& answer) {
    auto task = ledger.store().task(answer.task);
    if (!task || !task->is_on(machine)) {
        return;
    }
    if (answer.checkout && may_have_unknown_workspace(*task)) {
        lifecycle::open_workspace(*task, answer.checkout);
        return ledger.save(std::move(*task));
    }
    if (!task->workspace || awaited_action(*task) != answer.action) {
        return;
    }
    if (answer.action == Action::remove || answer.action == Action::release) {
        on_removed(ledger, std::move(*task), answer);
    } else if (answer.error) {
        give_up(ledger, std::move(*task), *answer.error);
    } else if (answer.action == Action::collect) {
        on_collected(ledger, std::move(*task), answer);
    } else if (answer.action == Action::read_bundle) {
        on_bundle_piece(ledger, std::move(*task), answer);
    } else {
        lifecycle::name_branch(*task, answer.branch);
        ledger.save(*task);
        mark_kept(ledger, task->id,
                  fmt::format("branch {} of {} on {}", answer.branch, task->request.repo.value(),
                              machine));
    }
}

void on_hello(Ledger& ledger, const std::string& machine, const std::vector<TaskId>& workspaces) {
    for (std::size_t at = 0; at < std::min(workspaces.size(), kMostReconciled); ++at) {
        const auto task = ledger.store().task(workspaces[at]);
        if (!task || (!task->live() && !task->is_on(machine)) ||
            may_have_unknown_workspace(*task)) {
            ledger.send(machine, frame::Tend{workspaces[at], Action::tidy});
        } else if (task->workspace && task->workspace->state >= Status::kept) {
            ask_for_removal(ledger, *task);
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
    if (const auto visit = ledger.board().index.visit_to(id)) {
        throw Error("task_live", "a shell is open in {}; leave it, or run `pastor task close {}`",
                    task_name(id), task_name(*visit));
    }
}

}  // namespace pastor::workspaces
