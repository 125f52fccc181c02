#include "tests/simulation/chain_witness.hpp"

#include "core/base/json.hpp"
#include "tests/simulation/witness.hpp"

namespace pastor::simulation {

void ChainWitness::on_acknowledged(TaskId id, Asked asked) {
    if (asked.from && asked_.contains(*asked.from)) {
        asked.denies = joined_without_repeats(asked.denies, asked_.at(*asked.from).denies);
    }
    asked_[id] = std::move(asked);
}

void ChainWitness::on_retried(TaskId id, TaskId retry, const std::set<TaskId>& children) {
    asked_[retry] = asked_.at(id);
    for (const TaskId child : children) {
        Asked& asked = asked_.at(child);
        std::replace(asked.after.begin(), asked.after.end(), id, retry);
        asked.from = asked.from == id ? retry : asked.from;
    }
}

void ChainWitness::on_closed(const Task& task) {
    closed_.insert(task.is_helper() ? task.from.value() : task.id);
}

bool ChainWitness::has_truly_passed(const Truth& truth, TaskId id, const std::string& tip) const {
    const Asked& asked = asked_.at(id);
    return (!asked.is_checked || truth.checked.contains(tip)) &&
           (!asked.is_reviewed || truth.approved.contains(tip));
}

bool ChainWitness::is_excused(TaskId id) const {
    const std::vector<TaskId>& parents = asked_.at(id).after;
    return closed_.contains(id) || std::any_of(parents.begin(), parents.end(),
                                               [&](TaskId parent) { return is_excused(parent); });
}

void ChainWitness::check_start(Ledger& ledger, const Truth& truth, const Plan& plan) const {
    const auto found = asked_.find(plan.task);
    if (found == asked_.end()) {
        return;
    }
    const Asked& asked = found->second;
    require(plan.round <= asked.attempts, "a task had too many attempts", plan.task);
    for (const auto& deny : asked.denies) {
        require(contains(patterns_of(plan.lists.deny), deny), "a deny was not handed on",
                plan.task);
    }
    for (const TaskId parent : asked.after) {
        require(truth.tips.contains(parent) &&
                    has_truly_passed(truth, parent, truth.tips.at(parent)) &&
                    ledger.task(parent).finished(),
                "a child started early", plan.task);
    }
    if (asked.from && !plan.check) {
        require(plan.change && plan.change->base == truth.tips.at(*asked.from),
                "a child did not get its parent's change", plan.task);
    }
}

void ChainWitness::check_end(Ledger& ledger, const Truth& truth) const {
    for (const auto& [id, asked] : asked_) {
        const Task task = ledger.task(id);
        if (task.state() == State::done) {
            require(has_truly_passed(truth, id, truth.tips.at(id)),
                    "a task is done that had not passed", id);
        } else {
            const std::string why = task.error().value_or("closed");
            // A reviewer has to run where the change is, and that machine may have left the config.
            const Strings losses{"its machine", "is not in flock", "there is no machine"};
            const bool lost_machine = std::any_of(
                losses.begin(), losses.end(),
                [&](const auto& words) { return why.find(words) != std::string::npos; });
            require(is_excused(id) || truth.killed.contains(id) || truth.rejected.contains(id) ||
                        lost_machine,
                    "good work that nothing harmed is not done: " + why, id);
        }
    }
    for (const OutboxEntry& push : ledger.job_store().entries(true, 1000)) {
        const TaskId id = push.task.value();
        require(has_truly_passed(truth, id, text_at(parse_json(push.input), "tip")),
                "an unchecked change was delivered", id);
    }
}

}  // namespace pastor::simulation
