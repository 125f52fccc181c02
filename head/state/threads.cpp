#include "head/state/threads.hpp"

#include "core/base/json.hpp"
#include "core/jobs/job.hpp"
#include "head/state/delivery.hpp"
#include "head/state/thread_posts.hpp"

namespace pastor::threads {
namespace {

void stall_if_push_waits(Ledger& ledger, Thread& thread, const Task& task) {
    if (const auto push = delivery::stuck_push_of(ledger, task)) {
        stall(
            ledger, thread,
            {fmt::format("push {}", push->id), "its push is held up: " + push->error.value_or(""),
             call_for_person(fmt::format(
                 "its push {}; see `pastor outbox show {}`",
                 push->state == OutboxState::review ? "waits for someone to read it" : "has failed",
                 push->id))});
    }
}

}  // namespace

bool can_go_on(const Task& task) {
    return task.state() != State::closed && task.setup->takes_feedback &&
           !task.request->interactive && !task.was_discarded();
}

bool takes_comments(Ledger& ledger, const Thread& thread, const Task& task) {
    const auto pull = ledger.threads().pull_of(task.id);
    const bool has_had_its_try = !thread.pull && pull && !pull->is_open() && is_at_rest(task);
    return can_go_on(task) && !has_had_its_try;
}

bool is_at_rest(const Task& task) {
    return !task.live() && !(task.workspace && task.workspace->is_being_kept());
}

std::optional<Thread> open_pull_of(Ledger& ledger, TaskId id) {
    auto thread = ledger.threads().pull_of(id);
    return thread && thread->is_open() ? thread : std::nullopt;
}

bool awaits_close(Ledger& ledger, const Thread& item, const Task& task) {
    const auto pull = open_pull_of(ledger, task.id);
    return !item.ignores_close &&
           (pull ? pull->is_followed() : item.is_followed() && !is_at_rest(task));
}

bool replies_on_pull(Ledger& ledger, TaskId id) {
    const auto thread = ledger.threads().pull_of(id);
    return thread && thread->owed && !thread->owed->is_also_for_issue;
}

void refresh(Ledger& ledger, Thread& thread) {
    if (const auto job = ledger.find_job(thread.job.value_or(""))) {
        thread.comment = job->comment;
        thread.mention = job->mention;
        if (!thread.has_own_settings) {
            thread.follow = job->follow;
        }
    }
}

void catch_up(Ledger& ledger, TaskId id) {
    std::vector<Thread> own = ledger.threads().of_task(id);
    if (own.empty() || !ledger.store().has_task(id)) {
        return;
    }
    const auto owing =
        std::find_if(own.begin(), own.end(), [](const Thread& one) { return one.owed; });
    // A question goes to where the round was asked for, and else to the item.
    const Thread& asked = owing != own.end() ? *owing : own.front();
    for (Thread& thread : own) {
        const std::string before = json_line(thread);
        refresh(ledger, thread);
        if (thread.frees_workspace) {
            free_workspace(ledger, thread);
        }
        const Task task = ledger.task(id);
        if (thread.pull && (task.live() || !can_go_on(task)) && task.block() != Block::question) {
            thread.need.reset();
        }
        if (task.block() != Block::question) {
            thread.question.reset();
        } else if (&thread == &asked && thread.is_open() && !thread.ended &&
                   (!thread.pull || thread.owed || thread.is_followed())) {
            ask(ledger, thread, task);
        }
        if (thread.owed && is_at_rest(task)) {
            reply(ledger, thread, task);
        } else if (thread.owed && !task.live()) {
            stall_if_push_waits(ledger, thread, task);
        }
        thread.awaits_close = !thread.pull && awaits_close(ledger, thread, task);
        if (json_line(thread) != before) {
            ledger.save(thread);
        }
    }
}

std::optional<Change> start_from_pull(Ledger& ledger, const Task& task, bool merges) {
    auto thread = open_pull_of(ledger, task.id);
    if (!thread) {
        return std::nullopt;
    }
    OwnPull& pull = thread->pull.value();
    std::optional<Change> start = task.change();
    if (pull.commits) {
        // A round that was to merge, and never reached its agent, is given again as it was.
        const bool was_to_merge = task.start && task.start->merges_base && !task.round.delivered &&
                                  task.round.kind == RoundKind::agent;
        start = (merges || was_to_merge) && pull.commits->merge ? *pull.commits->merge
                                                                : pull.commits->change;
        start->task = task.id;
        ledger.store().hold_start_bundle(task.id, *start, Piece::pull);
    } else if (start && start->tip == pull.head && task.workspace.value().has_bundle) {
        start->is_pushed = true;
        ledger.store().hold_start_bundle(task.id, *start);
    } else {
        return std::nullopt;
    }
    pull.built_on = start->tip;
    ledger.save(*thread);
    return start;
}

}  // namespace pastor::threads
