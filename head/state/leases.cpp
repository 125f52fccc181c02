#include "head/state/leases.hpp"

#include "core/base/error.hpp"
#include "core/base/random.hpp"
#include "head/state/reports.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::leases {
namespace {

using Stage = Lease::State;

constexpr Seconds kLongestEngineBackOff{60};

/// A copy, since saving changes the board.
std::vector<Lease> leases_where(const Ledger& ledger,
                                const std::function<bool(const Lease&)>& wanted) {
    std::vector<Lease> found;
    for (const auto& [name, lease] : ledger.board().leases) {
        if (wanted(lease)) {
            found.push_back(lease);
        }
    }
    return found;
}

/// Never so short that it could pass between two pings.
Seconds lifetime_for(const Ledger& ledger, const Pool& terms, Seconds timeout) {
    return std::max(terms.orphan_after + timeout, ledger.config().request_timeout);
}

void destroy(Ledger& ledger, Lease lease) {
    lease.state = Stage::destroying;
    ledger.machine(lease.name).channel = Channel::lost;
    ledger.save(std::move(lease));
}

void back_off(Ledger& ledger, const Lease& lease, const std::string& why) {
    MachineState& state = ledger.machine(lease.pool);
    if (!std::exchange(state.error, clip(why, 500))) {
        ledger.record_lease(EventType::pool_failed, lease, state.error);
    }
    // Those that were asked for together fail together, and count once.
    if (ledger.now() >= state.retry_at) {
        state.retry_at = ledger.now() + std::min(Seconds(1 << std::min(state.failures++, 6)),
                                                 kLongestEngineBackOff);
    }
}

/// Whether the machine is still of use to its task, or has something of it that the head lacks.
bool is_needed(Ledger& ledger, const Lease& lease, const Task& task) {
    if (task.live() || ledger.board().index.shell_in(task.id) ||
        !ledger.board().index.placed_on(lease.name).empty()) {
        if (ledger.board().state_of(lease.name).is_fetching) {
            ledger.machine(lease.name).is_fetching = false;
        }
        return true;
    }
    const Time ended = task.finished_at().value_or(lease.created_at);
    // The time for which the head was away is not held against a change that is on its way.
    const bool is_coming = workspaces::bring_home(ledger, task);
    const Time until =
        std::max(ended, is_coming ? ledger.board().head_started : ended) + lease.terms.orphan_after;
    // A change that cannot travel, or is not all collected, waits for a person.
    const bool is_stuck =
        task.workspace && (task.workspace->is_only_on_machine() ||
                           (task.workspace->is_held() && !task.workspace->changes.unsaved.empty()));
    if (!(is_coming || is_stuck) || ledger.now() >= until) {
        return false;
    }
    ledger.route_again_at(until);
    return true;
}

void order(Ledger& ledger, const Machine& pool) {
    Lease lease{fmt::format("pastor-{}-{}", ledger.store().meta("head_id").value(), random_hex(8)),
                pool.name, pool.pool.value()};
    lease.created_at = lease.heard_at = ledger.now();
    lease.lifetime = lifetime_for(ledger, lease.terms, Seconds(0));
    ledger.save(std::move(lease));
}

void restock_one(Ledger& ledger, const Machine& pool, int orders) {
    const MachineState& state = ledger.board().state_of(pool.name);
    auto own = leases_where(ledger, [&](const Lease& lease) { return lease.pool == pool.name; });
    const auto room = pool.max_agents - std::ssize(own);
    std::erase_if(own, [](const Lease& lease) { return !lease.is_spare(); });
    auto lacking = (state.cordon ? 0 : orders + pool.pool.value().warm) - std::ssize(own);
    for (const Lease& lease : own) {
        if (lacking < 0 && lease.state == Stage::created) {
            destroy(ledger, lease);
            ++lacking;
        }
    }
    if (state.error && lacking > 0) {
        // An engine that fails is asked for one at a time.
        lacking = std::any_of(own.begin(), own.end(),
                              [](const Lease& lease) { return lease.state == Stage::creating; })
                      ? 0
                      : 1;
        if (ledger.now() < state.retry_at) {
            return ledger.route_again_at(state.retry_at);
        }
    }
    for (auto count = std::min(lacking, room); count > 0; --count) {
        order(ledger, pool);
    }
}

}  // namespace

bool has_machine(const Board& board, const Task& task) {
    const auto lease = board.leases.find(task.lease.value_or(""));
    return !task.lease || (lease != board.leases.end() && lease->second.state == Stage::created);
}

void require_machine(const Board& board, const Task& task) {
    if (!has_machine(board, task)) {
        throw Error("machine_gone",
                    "{0} ran in pool {1}, and its machine is gone; `pastor task exec {0}` runs a "
                    "command on its change",
                    task_name(task.id), task.machine.value());
    }
}

void assign(Ledger& ledger, const Task& task) {
    if (!task.lease) {
        return;
    }
    Lease lease = ledger.board().leases.at(*task.lease);
    if (lease.task.value_or(task.id) != task.id) {
        return;
    }
    lease.task = task.id;
    lease.heard_at = ledger.now();
    lease.lifetime = lifetime_for(ledger, lease.terms, task.setup->timeout);
    ledger.send(lease.name, frame::Renew{lease.lifetime});
    ledger.save(std::move(lease));
}

void release_used(Ledger& ledger) {
    for (Lease& lease : leases_where(
             ledger, [](const Lease& one) { return one.task && one.state == Stage::created; })) {
        const auto task = ledger.find_task(lease.task.value());
        if (!task || task->lease != lease.name || !is_needed(ledger, lease, *task)) {
            condemn(ledger, std::move(lease), "its machine was destroyed after orphan_after");
        }
    }
}

void restock(Ledger& ledger, const std::map<std::string, int>& orders) {
    for (const Machine* pool : ledger.config().machines.pools()) {
        restock_one(ledger, *pool, orders.contains(pool->name) ? orders.at(pool->name) : 0);
    }
}

void retire_outdated(Ledger& ledger) {
    const auto is_outdated = [&](const Lease& lease) {
        const Machine* pool = ledger.config().find_machine(lease.pool);
        return lease.is_spare() && lease.state == Stage::created &&
               (pool == nullptr || !pool->pool || !pool->pool->makes_the_same_as(lease.terms));
    };
    for (Lease& lease : leases_where(ledger, is_outdated)) {
        destroy(ledger, std::move(lease));
    }
}

void on_head_start(Ledger& ledger) {
    for (Lease& lease :
         leases_where(ledger, [](const Lease& one) { return one.state == Stage::creating; })) {
        destroy(ledger, std::move(lease));
    }
}

void on_created(Ledger& ledger, const std::string& name,
                const std::optional<std::string>& failure) {
    Lease lease = ledger.board().leases.at(name);
    if (failure) {
        back_off(ledger, lease, *failure);
        return destroy(ledger, std::move(lease));
    }
    lease.state = Stage::created;
    lease.heard_at = ledger.now();
    ledger.record_lease(EventType::pool_created, lease);
    ledger.save(std::move(lease));
}

void on_destroyed(Ledger& ledger, const std::string& name,
                  const std::optional<std::string>& failure) {
    Lease lease = ledger.board().leases.at(name);
    if (failure) {
        if (!std::exchange(lease.error, clip(*failure, 500))) {
            ledger.record_lease(EventType::pool_failed, lease, lease.error);
        }
        return ledger.save(std::move(lease));
    }
    if (lease.task) {
        ledger.machine(lease.pool).retry_at = {};  // An engine that was full has room now.
    }
    ledger.record_lease(EventType::pool_destroyed, lease);
    ledger.drop_lease(name);
}

void on_frame(Ledger& ledger, const std::string& link, const MachineFrame& frame) {
    const auto found = ledger.board().leases.find(link);
    if (found == ledger.board().leases.end()) {
        return;
    }
    Lease lease = found->second;
    if (std::holds_alternative<frame::Hello>(frame)) {
        ledger.send(link, frame::Renew{lease.lifetime});
        if (!lease.task) {
            MachineState& pool = ledger.machine(lease.pool);
            pool.error.reset();
            pool.failures = 0;
        }
    }
    if (ledger.now() - lease.heard_at > lease.slack()) {
        lease.heard_at = ledger.now();
        ledger.save(std::move(lease));
    }
}

void on_link_down(Ledger& ledger, const std::string& link, const std::string& why) {
    const auto found = ledger.board().leases.find(link);
    if (found == ledger.board().leases.end() || found->second.state != Stage::created) {
        return;
    }
    const Lease& lease = found->second;
    const Seconds timeout = lease.timeout();
    const bool is_gone = why.starts_with(kGoneMark);
    if (!is_gone && ledger.now() <= lease.heard_at + timeout + lease.slack()) {
        return;
    }
    const std::string cause =
        is_gone ? "is gone: " + why.substr(kGoneMark.size())
                : fmt::format("did not answer for {}: {}", format_duration(timeout), why);
    if (!lease.task) {
        back_off(ledger, lease, "a machine " + cause);
    }
    condemn(ledger, lease, "its machine " + cause);
}

void condemn(Ledger& ledger, Lease lease, const std::string& why) {
    const std::string name = lease.name;
    const auto id = lease.task;
    destroy(ledger, std::move(lease));
    if (!id) {
        return;
    }
    const auto owner = ledger.find_task(*id);
    const auto* review = owner ? std::get_if<status::AwaitingReview>(&owner->status) : nullptr;
    std::set<TaskId> users = ledger.board().index.placed_on(name);
    users.insert({ledger.board().index.shell_in(*id).value_or(0),
                  review != nullptr ? review->reviewer : 0, *id});
    // The helpers first, which have the higher ids.
    for (const TaskId each : std::vector(users.rbegin(), users.rend())) {
        if (auto task = ledger.find_task(each); task && task->lease == name && task->live()) {
            on_machine_gone(ledger, *task, why);
        }
    }
    if (auto task = ledger.find_task(*id); task && task->lease == name) {
        workspaces::on_machine_gone(ledger, *task, why);
    }
}

}  // namespace pastor::leases
