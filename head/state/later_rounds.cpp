#include "head/state/later_rounds.hpp"

#include "core/routing/placement.hpp"
#include "core/tasks/input.hpp"
#include "head/state/delivery.hpp"
#include "head/state/outbox.hpp"
#include "head/state/threads.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::later_rounds {
namespace {

/// For a task that is about to go on. Its next push has all of this one's commits, and is judged
/// anew. Returns the task as it is now.
Task without_stuck_push(Ledger& ledger, const Task& task) {
    const auto push = delivery::stuck_push_of(ledger, task);
    if (!push) {
        return task;
    }
    forecast(ledger.board(), task);  // It stays if no round can follow.
    outbox::drop(ledger, push->id);
    return ledger.task(task.id);
}

void queue_round(Ledger& ledger, const Task& task, RoundCause cause) {
    const Task now = ledger.apply(task.id, input::QueueRound{cause});
    if (task.conversation && !now.conversation) {
        Store& store = ledger.store();
        store.set_prompt(
            task.id, now.round.number,
            fmt::format("{}\n\nYou have worked on that before, and the workspace has your work, "
                        "but that conversation is lost. Now:\n\n{}",
                        store.prompt(task.id, 1), store.prompt(task.id, now.round.number)));
    }
}

}  // namespace

void add_prompt(Ledger& ledger, TaskId id, const std::string& prompt) {
    ledger.store().set_prompt(id, ledger.apply(id, input::AddPrompt{}).last_round, prompt);
}

void insert_prompt(Ledger& ledger, const Task& task, std::string prompt) {
    Store& store = ledger.store();
    for (int round = task.round.number + 1; round <= task.last_round; ++round) {
        std::string follow_up = store.prompt(task.id, round);
        store.set_prompt(task.id, round, std::exchange(prompt, std::move(follow_up)));
    }
    add_prompt(ledger, task.id, prompt);
}

void add_continuation(Ledger& ledger, const Task& task) {
    // An agent that never got the prompt, and a command, get it again.
    insert_prompt(ledger, task,
                  task.round.delivered ? "Your work was interrupted. Look at how things stand, and "
                                         "carry on with the task from where you stopped."
                                       : ledger.store().prompt(task.id, task.round.number));
}

void prepare(Ledger& ledger, const Task& task, bool merges) {
    workspaces::require_usable(task);
    workspaces::require_no_shell(ledger, task.id);
    workspaces::rebuild_if_gone(ledger, task, merges);
    forecast(ledger.board(), ledger.task(task.id));
}

void reopen(Ledger& ledger, const Task& task, RoundCause cause) {
    prepare(ledger,
            threads::open_pull_of(ledger, task.id) ? without_stuck_push(ledger, task) : task);
    queue_round(ledger, task, cause);
}

void require_can_reopen(Ledger& ledger, const Task& task) {
    if (!threads::open_pull_of(ledger, task.id) || !delivery::stuck_push_of(ledger, task)) {
        workspaces::require_usable(task);
    }
    workspaces::require_no_shell(ledger, task.id);
    workspaces::require_change_at_hand(ledger.board(), task);
    forecast(ledger.board(), task);
}

void go_on(Ledger& ledger, const Task& task, const std::string& prompt, RoundCause cause,
           bool merges) {
    prepare(ledger, without_stuck_push(ledger, task), merges);
    // A round that never reached its agent has not been said yet.
    const bool was_unheard = task.round.kind == RoundKind::agent && !task.round.delivered;
    insert_prompt(
        ledger, task,
        was_unheard ? ledger.store().prompt(task.id, task.round.number) + "\n\n" + prompt : prompt);
    queue_round(ledger, task, cause);
}

}  // namespace pastor::later_rounds
