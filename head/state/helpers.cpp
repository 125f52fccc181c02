#include "head/state/helpers.hpp"

#include <fmt/core.h>

#include "core/base/error.hpp"
#include "core/routing/placement.hpp"
#include "head/state/audit.hpp"
#include "head/state/leases.hpp"
#include "head/state/submission.hpp"

namespace pastor::actions {
namespace {

Task host_for_helper(Ledger& ledger, TaskId id) {
    Task host = ledger.task(id);
    if (!host.started_at || host.is_helper()) {
        throw Error("no_workspace", "{} is {}, and has no workspace yet", task_name(id),
                    name_of(host.state()));
    }
    return host;
}

Task draft_helper(const Board& board, const Task& host, RoundKind kind, const std::string& by) {
    Task task;
    Request& request = task.request.edit() = *host.request;
    request.machine = host.machine;
    request.deliver.reset();
    request.command.reset();
    request.interactive = kind == RoundKind::shell;
    task.round.kind = kind;
    task.flock = host.flock;
    task.started_by = by;
    Setup setup = without_agent(*setup_on(board, host, board.config.machine(host.machine.value())));
    setup.env.clear();
    setup.interactive = task.request->interactive;
    task.setup = Shared(std::move(setup));
    return task;
}

}  // namespace

TaskId open_shell(Ledger& ledger, TaskId id, const std::string& by) {
    if (const auto open = ledger.board().index.shell_in(id)) {
        if (ledger.task(*open).stopping()) {
            throw Error("task_live", "the last shell in {} is still ending; try again in a moment",
                        task_name(id));
        }
        return *open;
    }
    const Task host = host_for_helper(ledger, id);
    if (host.workspace && (!host.workspace->is_held() || host.workspace->is_being_kept() ||
                           host.workspace->removal_error)) {
        throw Error("no_workspace", "the workspace of {} is gone or on its way, being {}",
                    task_name(id), name_of(host.workspace->state));
    }
    leases::require_machine(ledger.board(), host);
    Task task = draft_helper(ledger.board(), host, RoundKind::shell, by);
    task.machine = host.machine;
    task.lease = host.lease;
    task.visit = Visit{id, host.live(), host.setup->agent};
    task.title = "a shell in " + task_name(id);
    audit::action(ledger, host, "visited", by);
    return enqueue(ledger, std::move(task), {});
}

TaskId exec(Ledger& ledger, TaskId id, const Strings& command, const std::string& by) {
    const Task host = host_for_helper(ledger, id);
    const std::string name = task_name(id);
    if (!host.workspace) {
        throw Error("no_workspace",
                    "{} had no workspace of its own, so its change is not known; see --isolation",
                    name);
    }
    if (const auto state = host.workspace->state;
        state == Workspace::State::open || state == Workspace::State::discarded) {
        throw Error(
            "no_changes", "the change of {} {}", name,
            state == Workspace::State::discarded
                ? "was discarded"
                : "has not been collected; wait for its round to end, or use `pastor task shell`");
    }
    const std::string script = command.size() == 1 ? command[0] : shell_line(command);
    check_prompt(script);
    Task task = draft_helper(ledger.board(), host, RoundKind::exec, by);
    task.after = {id};
    task.from = id;
    task.priority = Priority::critical;  // A person is waiting.
    task.priority_from = "task exec";
    task.title = clip(fmt::format("on {}: {}", name, first_line(script)), 200);
    audit::action(ledger, host, "visited", by);
    return enqueue(ledger, std::move(task), {{}, "exec 2>&1 </dev/null\n" + script, {}});
}

}  // namespace pastor::actions
