// What follows from a merge or a close.

#include "core/base/json.hpp"
#include "head/state/actions.hpp"
#include "head/state/outbox.hpp"
#include "head/state/thread_posts.hpp"
#include "head/state/threads.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::threads {
namespace {

constexpr std::string_view kCopyOnHead = "a copy on the head";

/// What was asked on the issue since the last look may be meant for a new try.
void hand_back_to_item(Ledger& ledger, const Thread& pull) {
    for (Thread& item : ledger.threads().of_task(pull.task)) {
        if (item.pull || !item.is_open()) {
            continue;
        }
        for (Comment said : pull.waiting) {
            if (said.is_from_issue && said.at >= pull.looked_at) {
                said.is_from_issue = false;
                item.seen.erase(said.id);
                item.waiting.push_back(std::move(said));
                ledger.save(item);
            }
        }
    }
}

void note_ended_base(Ledger& ledger, const Thread& ended) {
    for (Thread& other : ledger.threads().watched()) {
        if (other.pull && other.repo.key() == ended.repo.key() &&
            other.pull->base_branch == ended.pull.value().branch) {
            other.pull->ended_base = other.pull->base_branch;
            ledger.save(other);
        }
    }
}

void end_following(Ledger& ledger, Thread& thread, const std::string& why) {
    const bool was_at_work = thread.is_followed() || thread.owed;
    if (thread.owed && thread.is_open()) {
        say_stopped(ledger, thread, why);
    }
    thread.ended = why;
    thread.need.reset();
    thread.owed.reset();
    thread.question.reset();
    const auto task = ledger.find_task(thread.task);
    thread.frees_workspace |= was_at_work && task;
    ledger.save(thread);
    if (was_at_work && task && !task->finished()) {
        actions::close(ledger, task->id, why);
    }
}

}  // namespace

void on_closed(Ledger& ledger, Thread thread, const ThreadReport& report) {
    const ThreadState state = report.state;
    if (thread.pull) {
        hand_back_to_item(ledger, thread);
    }
    thread.state = state;
    thread.looked_at = report.at;
    thread.take_comments();  // They are history, should it be opened again.
    const std::string why = thread.url.empty()
                                ? fmt::format("the repo has no pull request {}", thread.number)
                                : fmt::format("{} was {}", thread.url, name_of(state));
    if (thread.pull) {
        if (std::exchange(thread.pull->commits, {})) {
            ledger.store().drop_pieces(thread.task, Piece::pull);
        }
        if (report.pull && !report.pull->is_from_fork) {
            note_ended_base(ledger, thread);
        }
        if (!thread.follow.on.empty() &&
            ledger.threads().pull_of(thread.task).value().number == thread.number) {
            ledger.store().mark_seen(thread.task);
        }
        if (state == ThreadState::merged && !report.pull.value().closes_issues) {
            close_issue(ledger, thread);
        }
        end_following(ledger, thread, why);
        record(ledger, thread,
               state == ThreadState::merged ? EventType::pull_merged : EventType::pull_closed,
               {{"url", thread.url}});
    } else if (auto pull = open_pull_of(ledger, thread.task); pull || !thread.awaits_close) {
        thread.need.reset();
        ledger.save(thread);
        if (pull && pull->is_followed()) {
            end_following(ledger, *pull, why);
        }
    } else {
        end_following(ledger, thread, why);
    }
}

void free_workspace(Ledger& ledger, Thread& thread) {
    if (const auto push = ledger.job_store().unsettled_push(thread.task); push && !push->asked_by) {
        outbox::call_off(ledger, *push);
    }
    const Task task = ledger.task(thread.task);
    const auto& workspace = task.workspace;
    if (!is_at_rest(task)) {
        return;
    }
    if (!workspace || !workspace->is_undecided() || workspace->error) {
        thread.frees_workspace = false;
        workspaces::ask_again_for_removal(ledger, task);
    } else if (workspace->state == Workspace::State::changed && workspace->has_bundle) {
        thread.frees_workspace = false;
        workspaces::mark_kept(
            ledger, task.id,
            fmt::format("{}, which `pastor task keep {}` takes", kCopyOnHead, task_name(task.id)));
    } else {
        try {
            workspaces::keep(ledger, task.id, {});
        } catch (const Error&) {
            thread.frees_workspace = false;  // It waits for a person, as any other does.
        }
    }
}

bool has_unpushed_work(const Task& task) {
    const auto& workspace = task.workspace;
    return workspace && (workspace->is_undecided() ||
                         (workspace->state == Workspace::State::kept &&
                          workspace->kept_as.value_or("").starts_with(kCopyOnHead)));
}

}  // namespace pastor::threads
