#include "tests/simulation/chain_user.hpp"

#include "head/state/actions.hpp"
#include "head/state/batch.hpp"
#include "tests/simulation/witness.hpp"

namespace pastor::simulation {

void ChainUser::submit(Ledger& ledger) {
    ChainWitness::Asked asked{!one_in(4), one_in(3), one_in(2) ? 2 : 3};
    asked.denies = one_in(3) ? Strings{"Bash(git push:*)"} : Strings{};
    for (TaskId id = 1; id <= ledger.store().last_task_id(); ++id) {
        if (const Task task = ledger.task(id);
            !task.is_helper() && task.state() != State::closed && one_in(2)) {
            asked.after.push_back(id);
        }
    }
    asked.from =
        asked.after.empty() || one_in(3) ? std::nullopt : std::optional(asked.after.back());

    actions::Submission submission{{}, "Work", {}};
    submission.after = asked.after;
    submission.from = asked.from;
    Request& request = submission.request;
    request.flock = one_in(2) ? "x" : "y";
    request.repo = "~/app";
    request.deliver = Destination{Delivery::pr, "https://forge.test/owner/app", {}};
    request.layer.agent = "claude";
    request.layer.deny = asked.denies;
    request.layer.check = asked.is_checked ? Strings{"make test"} : Strings{};
    request.layer.review = asked.is_reviewed ? std::optional("claude") : std::nullopt;
    request.layer.attempts = asked.attempts;
    const int tries = one_in(4) ? 2 : 0;
    TaskId first = 0;
    transaction_(
        [&](Ledger& own) {
            for (const char* machine : {"a", "b", "p"}) {
                own.set_trust(machine, "~/app", true);
            }
            first = actions::submit_spread(own, submission, {{}, tries, {}, {}});
        },
        [&] {
            for (TaskId id = first; id < first + std::max(tries, 1); ++id) {
                witness_.on_acknowledged(id, asked);
            }
        });
}

bool ChainUser::unstick(Ledger& ledger) {
    for (const TaskId id : ledger.board().live.ids()) {
        const Task& task = ledger.board().live.at(id);
        const auto* waiting = std::get_if<status::AwaitingTasks>(&task.status);
        const auto* queued = std::get_if<status::Queued>(&task.status);
        if ((waiting == nullptr || !waiting->obstacle) &&
            (queued == nullptr || !queued->obstacle)) {
            continue;
        }
        const Task child = task;
        for (const TaskId parent : awaited_in(child.status)) {
            if (const Task failed = ledger.task(parent); failed.state() == State::failed) {
                const std::set<TaskId> children = ledger.board().index.dependents().at(parent);
                TaskId retry = 0;
                if (failed.retry_of || one_in(3)) {
                    transaction_([&](Ledger& own) { actions::close(own, parent); },
                                 [&] { witness_.on_closed(failed); });
                } else {
                    transaction_([&](Ledger& own) { retry = actions::retry(own, parent, "ada"); },
                                 [&] { witness_.on_retried(parent, retry, children); });
                }
                return true;
            }
        }
        // Its parent's change went with a pool's machine, or its own machine has left its flock.
        transaction_([&](Ledger& own) { actions::close(own, child.id); },
                     [&] { witness_.on_closed(child); });
        return true;
    }
    return false;
}

void ChainUser::claim_done(Ledger& ledger) {
    for (const TaskId id : ledger.board().live.ids()) {
        const Task& task = ledger.board().live.at(id);
        if (task.state() == State::running && task.needs_verifying()) {
            return transaction_(
                [own_id = id](Ledger& own) {
                    actions::mark_done(own, own_id, "done", Summary::Source::agent);
                },
                [] {});
        }
    }
}

}  // namespace pastor::simulation
