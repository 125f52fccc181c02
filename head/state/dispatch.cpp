#include "head/state/dispatch.hpp"

#include "core/base/json.hpp"
#include "core/base/overloaded.hpp"
#include "core/routing/queue.hpp"
#include "core/tasks/input.hpp"
#include "core/tasks/without_keys.hpp"
#include "head/state/chains.hpp"
#include "head/state/leases.hpp"
#include "head/state/planning.hpp"
#include "head/state/stored_plan.hpp"
#include "head/state/submission.hpp"
#include "head/state/threads.hpp"

namespace pastor {
namespace {

void start(Ledger& ledger, TaskId id, const verdict::Place& place) {
    const Placement placement{ledger.board().state_of(place.lease.value_or(place.machine)).instance,
                              ledger.config().machine(place.machine).address.place()};
    Task task = ledger.apply(id, input::Place{place.machine, place.lease, placement, place.setup});
    leases::assign(ledger, task);
    if (!task.traits().owns_setup) {
        // Its setup is a copy of a stored one, which has no variables.
        Setup setup = *task.setup;
        setup.env = configured_env(ledger.config(), task);
        task.setup = Shared(std::move(setup));
    }
    Plan plan = plan_for(ledger.board(), task, ledger.now());
    if (plan.check) {
        std::string script = check_script(plan.check->commands);
        return ledger.send(task.host(), frame::Start{std::move(plan), std::move(script)});
    }
    ledger.store().save_plan(without_keys(plan, task.setup->env));
    ledger.send(task.host(),
                frame::Start{std::move(plan), ledger.store().prompt(id, task.round.number),
                             actions::attachments_of(ledger.store(), id)});
}

void carry_out(Ledger& ledger, const Routed& routed) {
    const TaskId id = routed.task;
    if (!is_news(ledger.board().live.at(id), routed.verdict)) {
        return;
    }
    std::visit(Overloaded{
                   [&](const verdict::Place& place) { start(ledger, id, place); },
                   [&](const verdict::Wait& wait) {
                       ledger.apply(id, input::Wait{wait.why, wait.never});
                   },
                   [&](const verdict::NeedTrust& need) {
                       ledger.apply(id, input::NeedTrust{need.machines});
                   },
                   [&](const verdict::Refuse& refuse) {
                       ledger.apply(id, input::Finish{EndState::failed, refuse.why});
                   },
               },
               routed.verdict);
}

}  // namespace

void dispatch(Ledger& ledger) {
    while (ledger.has_tasks_to_revisit()) {
        for (const TaskId id : ledger.take_tasks_with_news()) {
            threads::catch_up(ledger, id);
        }
        chains::advance(ledger);
    }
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
    // A task that the router has just failed may have others waiting for it.
    if (ledger.has_tasks_to_revisit()) {
        dispatch(ledger);
    }
}

}  // namespace pastor
