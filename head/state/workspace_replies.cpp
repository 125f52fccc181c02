// What the head makes of a machine's word on its workspaces.

#include "core/tasks/input.hpp"
#include "head/state/workspace_requests.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::workspaces {
namespace {

constexpr std::size_t kMostReconciled = 10'000;
constexpr Seconds kRemovalRetryGap{30};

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

void on_removed(Ledger& ledger, const Task& task, const frame::WorkspaceReply& answer) {
    if (answer.error) {
        ledger.machine(task.host()).failed_removals[task.id] = ledger.now() + kRemovalRetryGap;
        ledger.apply(task.id, input::FailToRemove{*answer.error});
    } else {
        ledger.apply(task.id, input::Remove{answer.stays, answer.left});
    }
}

}  // namespace

void on_reply(Ledger& ledger, const std::string& machine, const frame::WorkspaceReply& answer) {
    const auto task = ledger.store().task(answer.task);
    if (!task || !task->is_on(machine)) {
        return;
    }
    if (answer.action == Action::peek) {
        if (const auto diff = ledger.unfinished_diff(task->id)) {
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
        on_removed(ledger, *task, answer);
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
                  fmt::format("branch {} of {} on {}", answer.branch, task->request->repo.value(),
                              machine));
    }
}

void on_pong(Ledger& ledger, const std::string& machine) {
    const auto failed = ledger.board().state_of(machine).failed_removals;
    for (const auto& [id, retry_at] : failed) {
        if (retry_at > ledger.now()) {
            continue;
        }
        ledger.machine(machine).failed_removals.erase(id);
        if (const auto task = ledger.store().task(id)) {
            ask_again_for_removal(ledger, *task);
        }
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
                   action == Action::release || task->was_discarded() || action == Action::remove) {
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
