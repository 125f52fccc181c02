#include "head/state/poll_run.hpp"

#include "core/base/json.hpp"
#include "head/state/thread_posts.hpp"
#include "head/state/threads.hpp"

namespace pastor {
namespace {

/// Of the threads on which nothing seems to have happened, so many are read each minute.
constexpr std::int64_t kQuietLooksEachMinute = 5;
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

/// Makes due those that have gone longest without a look.
void add_quiet_looks(std::vector<WatchedThread>& threads, std::int64_t minutes) {
    // Items come first, since their comments go on to their pull requests.
    std::sort(threads.begin(), threads.end(), [](const WatchedThread& a, const WatchedThread& b) {
        return std::tie(a.is_own_pull, a.looked_at) < std::tie(b.is_own_pull, b.looked_at);
    });
    // Whatever happens to an item shows as a change, so a look at one is only for safety.
    std::int64_t at_items = minutes;
    std::int64_t at_pulls = minutes * kQuietLooksEachMinute;
    for (WatchedThread& thread : threads) {
        thread.is_due = thread.is_due || (thread.is_own_pull ? at_pulls : at_items)-- > 0;
    }
}

/// The head polls for a job whose own schedule is about something else, such as a nightly one.
bool polls(Ledger& ledger, const Poller& poller, const Thread& thread) {
    if (poller.job) {
        return thread.job == poller.job->name;
    }
    const auto job = ledger.find_job(thread.job.value_or(""));
    return !job || (thread.pull && thread.has_own_settings) ||
           poller.asked_for.contains(thread.task) ||
           (job->enabled && (!job->forge || job->forge->key() != thread.repo.key()));
}

/// Whether something is expected of it that the forge would not show as a change.
bool is_unsettled(const Thread& thread, Time now) {
    if (thread.looked_at == Time() || (thread.has_request() && !thread.need && !thread.ended)) {
        return true;
    }
    if (!thread.pull || !thread.is_followed() || thread.need || thread.pull->stands_back) {
        return false;
    }
    const OwnPull& pull = *thread.pull;
    const auto age = now - pull.head_since;
    if (pull.has_conflict && thread.follows(Trigger::conflicts)) {
        return true;
    }
    if (pull.ci == CiState::failed) {
        return thread.follows(Trigger::checks) && pull.fails_on_base.empty();
    }
    // Just after a push there are no checks yet.
    return pull.ci == CiState::pending
               ? age < std::chrono::hours(2)
               : pull.ci != CiState::passed && age < std::chrono::minutes(10);
}

}  // namespace

std::vector<ForgeRepo> PollRun::repos_of(Ledger& ledger, const Poller& poller) {
    std::map<std::string, ForgeRepo> repos;
    if (!poller.listing.empty()) {
        repos.emplace(poller.job->forge.value().key(), *poller.job->forge);
    }
    for (const Thread& thread : ledger.threads().watched()) {
        if (polls(ledger, poller, thread)) {
            repos.emplace(thread.repo.key(), thread.repo);
        }
    }
    std::vector<ForgeRepo> all;
    all.reserve(repos.size());
    for (const auto& [key, repo] : repos) {
        all.push_back(repo);
    }
    return all;
}

std::string PollRun::state_key() const {
    return fmt::format("poll:{}:{}", poller_.job ? poller_.job->name : "", repo_.key());
}

WatchedThread PollRun::watched(const Thread& thread) {
    WatchedThread asked{.number = thread.number,
                        .is_own_pull = thread.pull.has_value(),
                        .looked_at = thread.looked_at,
                        .is_due = poller_.is_thorough || poller_.asked_for.contains(thread.task) ||
                                  is_unsettled(thread, ledger_.now()),
                        .mention = thread.mention,
                        .seen = thread.seen};
    if (const auto& pull = thread.pull) {
        asked.on = thread.ended ? std::vector<Trigger>{} : thread.follow.on;
        asked.is_asked = thread.has_request();
        asked.known_head = heads_[thread.number] = pull->head;
        const auto task = ledger_.find_task(thread.task);
        asked.may_merge = thread.follows(Trigger::conflicts) &&
                          (!pull->has_tried_merge || thread.is_mentioned()) && !thread.need &&
                          task && threads::is_at_rest(*task);
        const auto change = task ? task->change() : std::nullopt;
        if (pull->commits || thread.ended || !task || !threads::is_at_rest(*task) ||
            (change && change->tip == pull->head && task->workspace.value().has_bundle)) {
            asked.known_tip = pull->head;
        }
    }
    return asked;
}

PollRequest PollRun::begin() {
    const Time now = ledger_.now();
    Json state = parse_json(ledger_.store().meta(state_key()).value_or("null"));
    if (state.is_null()) {
        const auto since = poller_.job ? ledger_.job_store().state(poller_.job->name).since : now;
        state = {{"first", since.value_or(now)},
                 {"last", now},
                 {"cursor", PollCursor{since.value_or(now), since.value_or(now)}}};
    }
    first_poll_ = std::chrono::floor<Seconds>(state["first"].get<Time>());
    const std::int64_t minutes = std::max<std::int64_t>(
        std::chrono::round<std::chrono::minutes>(now - state["last"].get<Time>()).count(), 1);
    state["last"] = now;
    ledger_.store().set_meta(state_key(), json_line(state));

    PollRequest request{repo_, state["cursor"].get<PollCursor>()};
    if (!poller_.listing.empty() && poller_.job->forge.value().key() == repo_.key()) {
        request.mention = poller_.job->mention;
        request.listing = poller_.listing;
    }
    for (Thread& thread : ledger_.threads().watched()) {
        if (thread.repo.key() == repo_.key() && polls(ledger_, poller_, thread)) {
            threads::refresh(ledger_, thread);
            request.threads.push_back(watched(thread));
        }
    }
    add_quiet_looks(request.threads, minutes);
    return request;
}

void PollRun::on_cursor(const PollCursor& cursor) {
    Json state = parse_json(ledger_.store().meta(state_key()).value());
    state["cursor"] = cursor;
    ledger_.store().set_meta(state_key(), json_line(state));
}

void PollRun::on_open(const std::vector<std::int64_t>& numbers) {
    for (const std::int64_t number : numbers) {
        if (auto thread = ledger_.threads().find(repo_, number);
            thread && thread->state == ThreadState::closed) {
            thread->state = ThreadState::open;
            thread->since = thread->looked_at;
            if (!thread->pull) {
                thread->ended.reset();
            }
            ledger_.save(*thread);
        }
    }
}

/// Nothing if it is for another job to deal with.
std::optional<Thread> PollRun::thread_for(const ThreadReport& report) {
    auto thread = ledger_.threads().find(repo_, report.number);
    if (!thread && poller_.job && !report.item.empty()) {
        thread = threads::link_earlier(ledger_, poller_.job->name, repo_, report);
    }
    if (thread && polls(ledger_, poller_, *thread)) {
        return thread;
    }
    const auto task = thread ? ledger_.find_task(thread->task) : std::nullopt;
    // One that pastor has opened may be another head's, or its push may not have ended yet.
    const bool is_taken =
        thread ? (thread->pull && thread->is_open()) ||
                     (task && threads::can_go_on(*task) && ledger_.find_job(task->job))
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

/// One that is not named again has been deleted. If the forge was only behind, it comes back.
void PollRun::note_comments(Thread& thread, const ThreadReport& report) const {
    const std::vector<Comment> before = thread.waiting;
    std::erase_if(thread.waiting, [](const Comment& said) { return !said.is_from_issue; });
    for (const Comment& said : report.comments) {
        if (said.kind == Comment::Kind::pastors && thread.question &&
            said.text == thread.question->marker) {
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
        pull.stands_back |= !pull.head.empty() && !(change && change->tip == report.head);
        pull.head = report.head;
        pull.head_since = ledger_.now();
        pull.tried_checks.clear();
        pull.has_tried_merge = false;
        pull.commits.reset();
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
                         may_start ? poller_.start : nullptr);
    return has_round ? std::optional(task) : std::nullopt;
}

}  // namespace pastor
