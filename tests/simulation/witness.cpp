#include "tests/simulation/witness.hpp"

#include <fmt/core.h>

#include "core/base/json.hpp"
#include "core/routing/router.hpp"
#include "head/views/tasks.hpp"

namespace pastor::simulation {

void require(bool holds, std::string_view promise, TaskId task) {
    if (!holds) {
        throw Error("broken", "{}{}", promise, task != 0 ? ": " + task_name(task) : "");
    }
}

void Witness::on_acknowledged(const Task& task, const Config& config) {
    Promise promise{task.request->flock.value(), task.request->layer.deny};
    const Strings& of_flock = config.flock(promise.flock).layer.deny;
    promise.denies.insert(promise.denies.end(), of_flock.begin(), of_flock.end());
    require(promised_.emplace(task.id, std::move(promise)).second, "an id was used twice", task.id);
}

void Witness::check_start(Ledger& ledger, const std::string& link, const Plan& plan) const {
    const Board& board = ledger.board();
    const Task& task = board.live.at(plan.task);
    const auto promise = promised_.find(task.id);
    const Flock& flock =
        board.config.flock(promise != promised_.end() ? promise->second.flock : task.flock);
    const std::string machine = board.leases.contains(link) ? board.leases.at(link).pool : link;
    require(flock.members.contains(machine), "a task left its flock", task.id);

    for (const Strings& denies :
         {flock.layer.deny, promise != promised_.end() ? promise->second.denies : Strings{}}) {
        for (const auto& deny : denies) {
            require(contains(patterns_of(plan.lists.deny), deny), "a deny was dropped", task.id);
        }
    }

    int on_machine = 0;
    int of_flock = 0;
    for (const TaskId id : board.live.ids()) {
        const Task& other = board.live.at(id);
        const bool counts = other.placed() && other.machine == machine;
        on_machine += counts ? 1 : 0;
        of_flock += counts && other.flock == flock.name ? 1 : 0;
    }
    const auto& cap = flock.members.at(machine);
    require(
        on_machine <= board.config.machine(machine).max_agents && (!cap || of_flock <= cap->max),
        "a cap was exceeded", task.id);
}

void Witness::check_all_ended(Ledger& ledger, const Truth& truth) {
    for (const auto& [round, count] : truth.starts) {
        require(count == 1, "a round started twice", std::get<TaskId>(round));
    }
    for (const TaskId id : ledger.board().live.ids()) {
        const Task& task = ledger.board().live.at(id);
        require(false,
                fmt::format("a task never finished ({}; {})", trim(json_line(task.status)),
                            reason_of(route_one(ledger.board(), task)).value_or("")),
                id);
    }
    require(ledger.board().leases.empty(), "a pool's machine is still on record");
}

void Witness::check_results(Ledger& ledger, const Truth& truth) const {
    std::map<std::string, int> tasks_of_item;
    std::set<TaskId> stored;
    for (const Task& task : ledger.store().list({.all = true})) {
        stored.insert(task.id);
        if (const auto source = ledger.store().source(task.id)) {
            ++tasks_of_item[text_at(parse_json(source->item), "key")];
        }
        if (task.state() == State::done) {
            require(truth.starts.contains({task.id, 1, {}}), "a task is done that never ran",
                    task.id);
            require(ledger.store().last_output(task.id, 10).text == kOutput,
                    "output was lost or repeated", task.id);
        } else {
            const bool lost_machine =
                task.lease && task.error().value_or("").starts_with("its machine");
            require(excused_.contains(task.id) || truth.killed.contains(task.id) || lost_machine,
                    "a task that nothing harmed is not done", task.id);
        }
    }
    for (const auto& [id, promise] : promised_) {
        require(stored.contains(id), "an acknowledged task was lost", id);
    }
    for (const auto& key : items_) {
        require(tasks_of_item[key] == 1, "an item was lost, or made two tasks");
    }
}

}  // namespace pastor::simulation
