#include "head/state/dispatch.hpp"

#include "core/base/json.hpp"
#include "core/base/overloaded.hpp"
#include "core/routing/queue.hpp"
#include "core/tasks/lifecycle.hpp"
#include "core/tasks/without_keys.hpp"
#include "head/state/leases.hpp"
#include "head/state/planning.hpp"
#include "head/state/stored_plan.hpp"

namespace pastor {
namespace {

void start(Ledger& ledger, Task& task, const verdict::Place& place) {
    task.lease = place.lease;
    lifecycle::place(task, ledger.config().machine(place.machine),
                     ledger.board().state_of(place.lease.value_or(place.machine)).instance,
                     place.setup);
    if (task.request.visit) {  // Its setup is its host's stored one, which has no variables.
        Setup setup = *task.setup;
        setup.env = configured_env(ledger.config(), task);
        task.setup = Shared(std::move(setup));
    }
    leases::assign(ledger, task);
    Plan plan = plan_for(ledger.board(), task, ledger.now());
    ledger.store().save_plan(without_keys(plan, &task.setup->env));
    ledger.send(task.host(),
                frame::Start{std::move(plan), ledger.store().prompt(task.id, task.round.number)});
}

void carry_out(Ledger& ledger, const Routed& routed) {
    const Task& before = ledger.board().live.at(routed.task);
    Task task = before;
    std::visit(
        Overloaded{
            [&](const verdict::Place& place) { start(ledger, task, place); },
            [&](const verdict::Wait& wait) {
                if (task.block) {
                    lifecycle::release_hold(task);
                }
                task.error = note_of(task, wait);
            },
            [&](const verdict::NeedTrust& need) { lifecycle::hold_for_trust(task, need.machines); },
            [&](const verdict::Refuse& refuse) {
                lifecycle::finish(task, State::failed, refuse.why, ledger.now());
            },
        },
        routed.verdict);
    if (before.block == Block::trust && !task.block && !task.finished()) {
        ledger.record("task.trusted", task, {});
    }
    if (task.state != before.state || task.error != before.error) {
        ledger.save(std::move(task));
    }
}

}  // namespace

void dispatch(Ledger& ledger) {
    if (!ledger.take_need_to_route()) {
        return;
    }
    leases::retire_outdated(ledger);
    std::map<std::string, int> orders;
    for (const Routed& routed : route(ledger.board(), ledger.now(), Extent::news)) {
        if (const auto* wait = std::get_if<verdict::Wait>(&routed.verdict);
            wait != nullptr && wait->pool) {
            ++orders[*wait->pool];
        }
        carry_out(ledger, routed);
    }
    leases::release_used(ledger);
    leases::restock(ledger, orders);
    // The router has counted its own placements already.
    ledger.take_need_to_route();
}

}  // namespace pastor
