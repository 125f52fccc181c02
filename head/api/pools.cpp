#include "core/api/pool.hpp"
#include "head/api/operation.hpp"
#include "head/state/leases.hpp"

namespace pastor::api {
namespace {

std::string state_of(Ledger& ledger, const Lease& lease) {
    if (lease.state != Lease::State::created) {
        return name_of(lease.state);
    }
    if (const Channel channel = ledger.board().state_of(lease.name).channel;
        channel != Channel::connected) {
        return name_of(channel);
    }
    if (!lease.task) {
        return "warm";
    }
    return ledger.board().live.contains(*lease.task) ? "busy" : "holding";
}

LeaseRow lease_view(Call& call, const Lease& lease) {
    const MachineState& link = call.ledger.board().state_of(lease.name);
    const bool is_unknown = !call.online && lease.state == Lease::State::created;
    return {.name = lease.name,
            .pool = lease.pool,
            .driver = kind_of(lease.terms.driver),
            .state = is_unknown ? "unknown" : state_of(call.ledger, lease),
            .task = lease.task,
            .created_at = format_time(lease.created_at),
            .age_secs = seconds_between(lease.created_at, call.ledger.now()),
            .error = lease.state == Lease::State::created ? link.error : lease.error};
}

PoolListing pool_list(Call& call, const PoolList& /*request*/) {
    const Board& board = call.ledger.board();
    std::vector<LeaseRow> machines;
    std::map<std::string, int> counts;
    for (const auto& [name, lease] : board.leases) {
        machines.push_back(lease_view(call, lease));
        ++counts[lease.pool];
    }
    std::stable_sort(machines.begin(), machines.end(), [](const LeaseRow& a, const LeaseRow& b) {
        return a.created_at < b.created_at;
    });
    std::vector<PoolRow> pools;
    for (const Machine& machine : board.config.machines) {
        if (machine.pool) {
            pools.push_back({.name = machine.name,
                             .driver = kind_of(machine.pool->driver),
                             .machines = counts[machine.name],
                             .max = machine.max_agents,
                             .warm = machine.pool->warm,
                             .error = board.state_of(machine.name).error});
        }
    }
    return {.pools = pools, .machines = machines};
}

LeaseRow pool_destroy(Call& call, const PoolDestroy& request) {
    const std::string& name = request.name;
    const Leases& known = call.ledger.board().leases;
    if (!known.contains(name)) {
        throw Error("unknown_machine", "no pool has a machine \"{}\"; see `pastor pool list`",
                    clip(name, 80));
    }
    if (request.forget && !known.at(name).error) {
        throw Error(
            "usage_error",
            "only a machine whose destruction has failed can be forgotten; leave out --forget");
    }
    leases::condemn(call.ledger, known.at(name),
                    "its machine was destroyed by " + call.client.user);
    LeaseRow view = lease_view(call, known.at(name));
    if (request.forget) {
        call.ledger.drop_lease(name);
    }
    return view;
}

}  // namespace

Operations pool_operations() {
    return {
        operation(pool_list, Effect::reads),
        operation(pool_destroy, Effect::changes),
    };
}

}  // namespace pastor::api
