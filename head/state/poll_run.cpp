#include "head/state/poll_run.hpp"

#include "head/state/thread_posts.hpp"
#include "head/state/threads.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostWaitingRemarks = 30;

/// A remark after the agent's question answers it. Of the others, only the latest are worth
/// telling.
void sort_out_remarks(Thread& thread) {
    std::size_t remarks = 0;
    const auto asked_at = thread.question ? thread.question->posted_at : std::nullopt;
    for (auto said = thread.waiting.rbegin(); said != thread.waiting.rend(); ++said) {
        if (said->kind == Comment::Kind::remark && asked_at && said->at >= *asked_at) {
            said->kind = Comment::Kind::mention;
        } else if (said->kind == Comment::Kind::remark && ++remarks > kMostWaitingRemarks) {
            thread.seen.insert(said->id);
        }
    }
    std::erase_if(thread.waiting,
                  [&](const Comment& said) { return thread.seen.contains(said.id); });
}

}  // namespace

/// Following stays ended, unless a person has just asked for it.
void PollRun::reopen(Thread& thread, Time open_at) {
    // Another poll may have found it closed since.
    if (thread.state != ThreadState::closed || open_at < thread.looked_at) {
        return;
    }
    thread.state = ThreadState::open;
    thread.since = thread.looked_at;
    if (!thread.pull || poller_.asked_for.contains(thread.task)) {
        thread.ended.reset();
    }
    ledger_.save(thread);
}

void PollRun::on_open(const std::vector<std::int64_t>& numbers, Time at) {
    for (const std::int64_t number : numbers) {
        if (auto thread = ledger_.threads().find(repo_, number)) {
            reopen(*thread, at);
        }
    }
}

/// Nothing if it is for another job to deal with.
std::optional<Thread> PollRun::thread_for(const ThreadReport& report) {
    auto thread = ledger_.threads().find(repo_, report.number);
    if (!thread && poller_.job && !report.item.empty()) {
        thread = threads::link_earlier(ledger_, poller_.job->name, repo_, report);
    }
    if (thread && poller_.polls(ledger_, *thread)) {
        return thread;
    }
    const auto task = thread ? ledger_.find_task(thread->task) : std::nullopt;
    // One that pastor has opened may be another head's, or its push may not have ended yet.
    const bool is_taken = thread ? (thread->pull && thread->is_open()) ||
                                       (task && threads::takes_comments(ledger_, *thread, *task) &&
                                        ledger_.find_job(task->job))
                                 : report.pull && report.pull->is_pastors;
    if (is_taken || !poller_.start || report.item.empty() ||
        !is_for_job(*poller_.job, report.pull.has_value())) {
        return std::nullopt;
    }
    if (!thread) {
        thread = {.repo = repo_, .number = report.number, .since = first_poll_};
    }
    thread->job = poller_.job->name;
    return thread;
}

bool PollRun::is_history(const Thread& thread, const Comment& said) const {
    const Time since = std::chrono::floor<Seconds>(thread.since);
    switch (said.kind) {
        case Comment::Kind::feedback:
            return false;
        case Comment::Kind::remark:
            return said.at < since;
        case Comment::Kind::mention:
            // One on an item may have been made while that waited to become a task.
            return said.path.empty() &&
                   said.at < (thread.pull ? since : std::min(since, first_poll_));
        case Comment::Kind::ignored:
        case Comment::Kind::pastors:
            break;
    }
    return true;
}

/// For one that is waiting: a pull request has handed it back since the poll began.
bool PollRun::was_left_out(const Thread& thread, const Comment& said) const {
    const auto seen = seen_.find(thread.number);
    return seen != seen_.end() && seen->second.contains(said.id);
}

/// Whether it takes another poll to say if what is waiting on an item starts a task.
bool PollRun::defers_start(const Thread& thread) const {
    const bool stands_in_for_job = !poller_.job && !Poller{}.polls(ledger_, thread);
    return !thread.pull &&
           (stands_in_for_job || std::ranges::any_of(thread.waiting, [&](const Comment& said) {
                return was_left_out(thread, said);
            }));
}

/// One that is not named again has been deleted. If the forge was only behind, it comes back.
void PollRun::note_comments(Thread& thread, const ThreadReport& report) const {
    const std::vector<Comment> before = thread.waiting;
    std::erase_if(thread.waiting, [&](const Comment& said) {
        return !said.is_from_issue && !was_left_out(thread, said);
    });
    for (const Comment& said : report.comments) {
        if (said.kind == Comment::Kind::pastors && thread.question &&
            said.text == thread.question->marker && !thread.question->posted_at) {
            thread.question->posted_at = said.at;
        }
        const auto known = std::find_if(before.begin(), before.end(),
                                        [&](const Comment& one) { return one.id == said.id; });
        if (known != before.end() && said.kind != Comment::Kind::ignored) {
            thread.waiting.push_back(*known);  // What is edited in later was never asked for.
        } else if (is_history(thread, said)) {
            // Only an item's job knows since when its mentions count.
            if (said.kind != Comment::Kind::mention || thread.pull || poller_.job) {
                thread.seen.insert(said.id);
            }
        } else if (!thread.seen.contains(said.id)) {
            thread.waiting.push_back(said);
        }
    }
    sort_out_remarks(thread);
}

void PollRun::note_commits(Thread& thread, const PullReport& report, const std::string& bundle) {
    OwnPull& pull = thread.pull.value();
    const auto task = ledger_.find_task(thread.task);
    if (report.head != pull.head) {
        // The task's own push may be on the forge before the head has heard of it.
        const auto change = task ? task->change() : std::nullopt;
        const bool is_own = change && change->tip == report.head;
        pull.stands_back |=
            !pull.head.empty() && (!is_own || threads::began_after_unseen_push(*task, pull));
        pull.move_to(report.head, ledger_.now());
    }
    pull.ci = report.ci;
    pull.has_conflict = report.has_conflict;
    pull.fails_on_base.clear();
    for (const CiFailure& failure : report.failures) {
        if (failure.fails_on_base) {
            pull.fails_on_base.push_back(clip(failure.name, 100));
        }
    }
    if (report.commits && task &&
        ledger_.threads().pull_of(task->id).value().number == thread.number) {
        pull.commits = report.commits;
        ledger_.store().drop_pieces(task->id, Piece::pull);
        ledger_.store().add_piece(task->id, Piece::pull, bundle);
    }
}

std::optional<TaskId> PollRun::on_report(const ThreadReport& report, const std::string& bundle) {
    auto thread = thread_for(report);
    if (thread && report.state != ThreadState::closed && poller_.asked_for.contains(thread->task)) {
        reopen(*thread, report.at);
    }
    // Another poll, or a push, may have overtaken this one.
    if (!thread || !thread->is_open() || report.at < thread->looked_at ||
        (thread->pull &&
         (!heads_.contains(report.number) || heads_[report.number] != thread->pull->head))) {
        return std::nullopt;
    }
    const TaskId task = thread->task;
    threads::refresh(ledger_, *thread);

    thread->url = report.url.empty() ? thread->url : report.url;
    if (auto& pull = thread->pull; pull && report.pull) {
        pull->branch = report.pull->branch;
        pull->base_branch = report.pull->base_branch;
        pull->is_draft = report.pull->is_draft;
    }
    if (report.state != ThreadState::open) {
        threads::on_closed(ledger_, std::move(*thread), report);
        threads::catch_up(ledger_, task);
        return std::nullopt;
    }
    thread->looked_at = report.at;
    note_comments(*thread, report);
    if (thread->pull && report.pull.value().is_from_fork) {
        thread->ended = "it is from a fork, where pastor does not push";
        threads::stall(ledger_, *thread, {"ended", *thread->ended, ""});
    } else if (thread->pull) {
        note_commits(*thread, *report.pull, bundle);
    }
    ledger_.save(*thread);
    threads::catch_up(ledger_, task);
    const bool may_start = poller_.start && is_for_job(*poller_.job, report.pull.has_value());
    const bool has_round =
        following::react(ledger_, ledger_.threads().find(repo_, report.number).value(), report,
                         {may_start ? poller_.start : nullptr, defers_start(*thread)});
    return has_round ? std::optional(task) : std::nullopt;
}

}  // namespace pastor
