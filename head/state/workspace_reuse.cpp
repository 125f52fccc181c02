// Whether a task's next round can have its workspace, and making that again if it is gone.

#include "core/tasks/input.hpp"
#include "head/state/leases.hpp"
#include "head/state/threads.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::workspaces {

void require_usable(const Task& task) {
    if (task.was_discarded()) {
        throw Error("task_not_live",
                    "{} cannot go on, because its changes are discarded; start a new task",
                    task_name(task.id));
    }
    if (task.workspace && task.workspace->is_being_kept()) {
        throw Error("task_not_live",
                    "{} cannot go on while its changes are being kept; try again then, or see "
                    "`pastor outbox list`",
                    task_name(task.id));
    }
}

void require_change_at_hand(const Board& board, const Task& task) {
    if (!leases::has_machine(board, task) && task.workspace &&
        task.workspace->is_only_on_machine()) {
        throw Error("machine_gone",
                    "{} ran in pool {}, and its machine went before the head had its change; retry "
                    "it, or start a new task",
                    task_name(task.id), task.machine.value());
    }
}

void require_no_shell(const Ledger& ledger, TaskId id) {
    if (const auto visit = ledger.board().index.shell_in(id)) {
        throw Error("task_live", "a shell is open in {}; leave it, or run `pastor task close {}`",
                    task_name(id), task_name(*visit));
    }
}

void rebuild_if_gone(Ledger& ledger, const Task& task, bool merges) {
    const bool has_machine = leases::has_machine(ledger.board(), task);
    const auto& workspace = task.workspace;
    const bool is_gone = workspace && !workspace->is_undecided() && !workspace->stays;
    if (const auto start = is_gone && !threads::has_unpushed_work(task)
                               ? threads::start_from_pull(ledger, task, merges)
                               : std::nullopt) {
        ledger.apply(task.id, input::Rebuild{has_machine, start,
                                             ledger.threads().pull_of(task.id).value().url});
        return;
    }
    // One that has stayed may be gone by the time that the round begins.
    const bool may_be_gone =
        workspace && (workspace->is_released() ||
                      (workspace->has_bundle && workspace->removal != Workspace::Removal::none));
    if (has_machine && !may_be_gone) {
        return;
    }
    require_change_at_hand(ledger.board(), task);
    if (const auto change = task.change(); change && workspace->has_bundle) {
        ledger.store().hold_start_bundle(task.id, *change);
    }
    ledger.apply(task.id, input::Rebuild{has_machine});
}

}  // namespace pastor::workspaces
