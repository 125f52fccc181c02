#include "core/api/prune.hpp"

#include "head/api/operation.hpp"
#include "head/retention/pruner.hpp"

namespace pastor::api {
namespace {

Next<TaskPrune> report_of_prune(Ledger& ledger, const Pruner::Run& run) {
    if (run.failure) {
        throw Error("store_error", "pruning stopped after {} tasks: {}", run.pruned.size(),
                    *run.failure);
    }
    PruneReport report{run.pruned};
    for (const Task& task : ledger.store().finished_with_held_workspaces()) {
        report.held.push_back(workspace_view(ledger.board(), task));
    }
    Next<TaskPrune> next(report);
    if (run.unsent > 0) {
        next.message.value()["warnings"] = Strings{
            fmt::format("the outbox has yet to send {} entries of pruned tasks, which keep their "
                        "text; send or drop them, and prune again",
                        run.unsent)};
    }
    return next;
}

LongAnswer<TaskPrune> task_prune(Call& call, const TaskPrune& request) {
    const PruneRules rules{request.states,
                           call.ledger.now() - request.older_than.value_or(Seconds(0))};
    return [&ledger = call.ledger, pruner = call.pruner, rules,
            run = std::shared_ptr<const Pruner::Run>()](bool) mutable -> Next<TaskPrune> {
        if (!run) {
            run = pruner->start(rules);  // Not sooner, since the request's transaction may fail.
        }
        if (!run->ended) {
            return std::nullopt;
        }
        return report_of_prune(ledger, *run);
    };
}

}  // namespace

Operations prune_operations() { return {operation(task_prune, Effect::changes)}; }

}  // namespace pastor::api
