#include "head/state/workspaces.hpp"

#include "core/base/json.hpp"
#include "core/tasks/input.hpp"
#include "head/state/audit.hpp"
#include "head/state/delivery.hpp"
#include "head/state/leases.hpp"
#include "head/state/planning.hpp"
#include "head/state/workspace_rules.hpp"

namespace pastor::workspaces {
namespace {

using Action = frame::WorkspaceRequest::Action;
using Removal = Workspace::Removal;

constexpr std::size_t kMostReconciled = 10'000;
void ask_for_bundle(Ledger& ledger, const Task& task) {
    ledger.send(task.host(), frame::WorkspaceRequest{task.id, Action::read_bundle, "",
                                                     task.workspace.value().bundle_bytes});
}

/// With as much of a plan as tells the machine what to redact, and how much memory it may use.
frame::WorkspaceRequest order_to_read(const Config& config, const Task& task, Action action) {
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

void give_up(Ledger& ledger, const Task& task, const std::string& why) {
    const Task now = ledger.apply(task.id, input::FailToKeep{why});
    // Another task may wait for the bundle that keeping would have fetched.
    if (const Workspace& workspace = now.workspace.value();
        workspace.wants_bundle && !workspace.no_bundle && workspace.change_is_only_on_machine()) {
        ask_for_bundle(ledger, now);
    }
}

frame::WorkspaceRequest order_to_make_branch(Ledger& ledger, const Task& task) {
    const Workspace& workspace = task.workspace.value();
    const std::string& branch = workspace.pending.value().branch.value();
    frame::WorkspaceRequest order{.task = task.id,
                                  .action = Action::make_branch,
                                  .branch = branch,
                                  .may_rename = !task.request.branch && branch == task.branch()};
    if (workspace.is_released()) {
        Plan& plan =
            order.plan.emplace(order_to_read(ledger.config(), task, order.action).plan.value());
        plan.repo = task.request.repo;
        plan.change = task.change();
        order.bundle =
            workspace.has_bundle ? ledger.store().joined_pieces(task.id, Piece::bundle) : "";
    }
    return order;
}

/// A branch is made even if the head can have no bundle. With one, the task can go on after `keep`.
bool awaits_bundle_to_keep(const Workspace& workspace) {
    return !workspace.has_bundle && !workspace.no_bundle && !workspace.is_released();
}

/// Takes the next step towards the task's pending delivery, or with none towards its bundle.
void pursue(Ledger& ledger, const Task& task) {
    const Workspace& workspace = task.workspace.value();
    const auto& pending = workspace.pending;
    if (pending && !pending->collected) {
        ledger.send(task.host(), order_to_read(ledger.config(), task, Action::collect));
    } else if (const auto objection = pending ? objection_to(task, *pending) : std::nullopt) {
        give_up(ledger, task, *objection);
    } else if (awaits_bundle_to_keep(workspace)) {
        ask_for_bundle(ledger, task);
    } else if (pending && pending->is_for_branch_there()) {
        ledger.send(task.host(), order_to_make_branch(ledger, task));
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

/// As when its keeper died, or its disk was full, before the start could be reported.
bool may_have_unknown_workspace(const Task& task) {
    return !task.live() && !task.workspace && !task.lease && !task.visit && task.machine &&
           task.setup->containment.level != Isolation::none;
}

void ask_for_removal(Ledger& ledger, const Task& task) {
    const Workspace& workspace = task.workspace.value();
    ledger.send(task.host(),
                workspace.state == Workspace::State::kept && workspace.removal != Removal::whole
                    ? order_to_read(ledger.config(), task, Action::release)
                    : frame::WorkspaceRequest{task.id, Action::remove});
}

/// For `input::Keep` and `input::Discard`.
void settle(Ledger& ledger, TaskId id, const TaskInput& decision) {
    const Task task = ledger.apply(id, decision);
    if (task.workspace.value().state == Workspace::State::discarded) {
        ledger.store().drop_pieces(id, Piece::bundle);
        ledger.store().drop_pieces(id, Piece::conversation);
        ledger.store().drop_start_bundle(id);
    }
    ask_for_removal(ledger, task);
}

void on_collected(Ledger& ledger, const Task& task, const frame::WorkspaceReply& answer) {
    // Redacting can make a diff longer.
    const std::int64_t cost = std::ssize(answer.bytes) + 1024;
    if (answer.changed) {
        ledger.apply(task.id, input::Collect{*answer.changed});
        ledger.store().drop_pieces(task.id, Piece::diff);
    } else if (answer.last) {
        pursue(ledger, ledger.apply(task.id, input::ReadyToKeep{}));
    } else if (task.workspace.value().diff_bytes + cost >
               static_cast<std::int64_t>(4 * kMaxDiffBytes)) {
        give_up(ledger, task, "its machine sent more than a diff may hold");
    } else {
        ledger.apply(task.id, input::DiffPiece{cost});
        ledger.store().add_piece(task.id, Piece::diff, answer.bytes);
    }
}

void on_bundle_piece(Ledger& ledger, const Task& task, const frame::WorkspaceReply& answer) {
    const Workspace& workspace = task.workspace.value();
    const auto size = std::ssize(from_hex(answer.bytes));
    if (workspace.bundle_bytes + size > kMaxBundleBytes) {
        return pursue(
            ledger, ledger.apply(task.id, input::LackBundle{"the change is too large to travel"}));
    }
    if (answer.offset == workspace.bundle_bytes && size > 0) {
        if (answer.offset == 0) {
            ledger.store().drop_pieces(task.id, Piece::bundle);
        }
        ledger.store().add_piece(task.id, Piece::bundle, answer.bytes);
        pursue(ledger, ledger.apply(task.id, input::BundlePiece{size, answer.last}));
    }
}

void on_peeked(LiveDiff& diff, const frame::WorkspaceReply& answer) {
    if (answer.changed) {
        diff = {answer.changed, {}, {}};
    }
    diff.text += answer.bytes;
    diff.error = diff.text.size() > 4 * kMaxDiffBytes ? "its machine sent more than a diff may hold"
                                                      : answer.error;
    diff.is_whole = answer.last || diff.error;
}

input::Remove removal_in(const frame::WorkspaceReply& answer) {
    if (answer.error) {
        return {true, {"Its workspace could not be removed: " + *answer.error}};
    }
    return {answer.stays, answer.left};
}

/// What the head is waiting for the machine to do with the workspace.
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
    if (task.live()) {
        return std::nullopt;
    }
    if (workspace.removal == Removal::whole) {
        return Action::remove;
    }
    return workspace.removal == Removal::if_saved || workspace.stays
               ? std::optional(Action::release)
               : std::nullopt;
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

bool mark_kept(Ledger& ledger, TaskId id, const std::string& as) {
    auto task = ledger.store().task(id);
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

void mark_not_kept(Ledger& ledger, TaskId id, const std::string& why) {
    if (const Task task = ledger.task(id); !task.live() && task.workspace &&
                                           task.workspace->state == Workspace::State::changed &&
                                           !task.workspace->pending) {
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
    if (!task.live() && task.workspace && task.workspace->removal != Removal::none) {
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
        ledger.send(task.host(), order_to_read(ledger.config(), task, Action::peek));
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
    }
}

void on_reply(Ledger& ledger, const std::string& machine, const frame::WorkspaceReply& answer) {
    const auto task = ledger.store().task(answer.task);
    if (!task || !task->is_on(machine)) {
        return;
    }
    if (answer.action == Action::peek) {
        if (const auto diff = ledger.live_diff(task->id).lock(); diff && !diff->is_whole) {
            on_peeked(*diff, answer);
        }
        return;
    }
    if (answer.checkout && may_have_unknown_workspace(*task) && !task->is_helper()) {
        ledger.apply(task->id, input::OpenWorkspace{*answer.checkout});
        return;
    }
    if (!task->workspace || awaited_action(*task) != answer.action) {
        return;
    }
    if (answer.action == Action::remove || answer.action == Action::release) {
        ledger.apply(task->id, removal_in(answer));
    } else if (answer.error && answer.action == Action::read_bundle) {
        pursue(ledger, ledger.apply(task->id, input::LackBundle{*answer.error}));
    } else if (answer.error) {
        give_up(ledger, *task, *answer.error);
    } else if (answer.action == Action::collect) {
        on_collected(ledger, *task, answer);
    } else if (answer.action == Action::read_bundle) {
        on_bundle_piece(ledger, *task, answer);
    } else {
        ledger.apply(task->id, input::NameBranch{answer.branch});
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
            ledger.send(machine, frame::WorkspaceRequest{workspaces[at], Action::tidy});
        } else if (!task->workspace) {
            continue;
        } else if (const auto action = awaited_action(*task);
                   action == Action::release ||
                   task->workspace->state == Workspace::State::discarded ||
                   action == Action::remove) {
            ask_for_removal(ledger, *task);
        } else if (action == Action::read_bundle && !task->workspace->pending) {
            ask_for_bundle(ledger, *task);
        }
    }
    const auto lease = ledger.board().leases.find(machine);
    for (const Task& task : ledger.store().finished_with_held_workspaces(
             lease != ledger.board().leases.end() ? lease->second.pool : machine)) {
        if (task.is_on(machine) && task.workspace->pending) {
            pursue(ledger, task);
        }
    }
}

}  // namespace pastor::workspaces
