#include "head/views/fleet.hpp"

#include <unistd.h>

#include "core/api/status.hpp"
#include "head/api/jobs.hpp"
#include "head/api/operation.hpp"
#include "head/outbox/audit_forwarder.hpp"

namespace pastor::api {
namespace {

/// A head that has just started waits this long for its machines' first word before it answers.
constexpr Seconds kFirstWord{3};

template <typename Op>
LongAnswer<Op> when_machines_heard(Call& call,
                                   std::function<typename Op::Reply(const Board&)> answer) {
    call.timeout = call.online ? kFirstWord : Seconds(0);
    return [&board = call.ledger.board(), answer = std::move(answer)](bool expired) -> Next<Op> {
        for (const Machine& machine : board.config.machines) {
            if (!expired && board.state_of(machine.name).channel == Channel::connecting) {
                return std::nullopt;
            }
        }
        return answer(board);
    };
}

HeadRow head_view(const Call& call) {
    HeadRow head{.running = call.online, .version = PASTOR_VERSION};
    if (call.online) {
        head.pid = ::getpid();
        head.started_at = format_time(call.ledger.board().head_started);
    }
    return head;
}

MachineDescription description_of_machine(const Board& board, const std::string& name) {
    MachineDescription machine{
        machine_view(board, board.config.machine(name), board.index.load(name))};
    for (const auto& [id, task] : board.live.in_memory()) {
        if (task.placed() && task.machine == name) {
            machine.tasks.push_back(id);
        }
    }
    return machine;
}

HeadRow ping(Call& call, const Ping& /*request*/) { return head_view(call); }

HeadRow serve_stop(Call& call, const ServeStop& /*request*/) {
    call.stop_head = true;
    return head_view(call);
}

LongAnswer<StatusRead> status_read(Call& call, const StatusRead& /*request*/) {
    Ledger& ledger = call.ledger;
    StatusReport report{.head = head_view(call),
                        .config = call.config.report(),
                        .inbox = {ledger.store().inbox_size(), ledger.store().troubled_count()},
                        .jobs = job_list(call),
                        .outbox = ledger.job_store().entry_counts(),
                        .audit = forwarding_view(ledger),
                        .accounts = accounts_view(ledger.board()),
                        .sandboxes = sandboxes_view(ledger)};
    return when_machines_heard<StatusRead>(call, [report](const Board& board) mutable {
        report.machines = machines_view(board, {});
        report.tasks = state_counts(board);
        return report;
    });
}

LongAnswer<MachineList> machine_list(Call& call, const MachineList& request) {
    call.config.require_usable(call.warnings);
    return when_machines_heard<MachineList>(
        call, [head = head_view(call), request](const Board& board) {
            return MachineListing{head, machines_view(board, request.flock)};
        });
}

LongAnswer<MachineDescribe> machine_describe(Call& call, const MachineDescribe& request) {
    call.config.require_usable(call.warnings);
    return when_machines_heard<MachineDescribe>(call, [request](const Board& board) {
        return description_of_machine(board, request.name);
    });
}

MachineDescription machine_cordon(Call& call, const MachineCordon& request) {
    call.config.require_usable(call.warnings);
    const std::string name = call.ledger.config().machine(request.name).name;
    call.ledger.set_cordon(
        name, request.cordoned ? std::optional(clip(request.reason, 200)) : std::nullopt);
    call.wanted_machines = {name};
    return description_of_machine(call.ledger.board(), name);
}

FlockList::Reply flock_list(Call& call, const FlockList& /*request*/) {
    call.config.require_usable(call.warnings);
    std::vector<FlockRow> rows;
    for (const auto& flock : call.ledger.config().flocks) {
        rows.push_back(flock_view(call.ledger.board(), flock));
    }
    return rows;
}

FlockRow flock_describe(Call& call, const FlockDescribe& request) {
    call.config.require_usable(call.warnings);
    return flock_view(call.ledger.board(), call.ledger.config().flock(request.name));
}

}  // namespace

Operations fleet_operations() {
    return {
        operation(ping, Effect::reads, ForAgents::yes), operation(status_read, Effect::reads),
        operation(serve_stop, Effect::changes),         operation(machine_list, Effect::reads),
        operation(machine_describe, Effect::reads),     operation(machine_cordon, Effect::changes),
        operation(flock_list, Effect::reads),           operation(flock_describe, Effect::reads),
    };
}

}  // namespace pastor::api
