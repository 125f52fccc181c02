// What a poll asks, and how far it has come.

#include "core/base/json.hpp"
#include "head/state/poll_run.hpp"
#include "head/state/threads.hpp"

namespace pastor {
namespace {

/// Of the threads on which nothing seems to have happened, so many are read each minute.
constexpr std::int64_t kQuietLooksEachMinute = 5;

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

/// The head polls for a job whose own schedule is about something else, such as a nightly one.
bool Poller::polls(Ledger& ledger, const Thread& thread) const {
    if (job) {
        return thread.job == job->name;
    }
    const auto own = ledger.find_job(thread.job.value_or(""));
    return !own || (thread.pull && thread.has_own_settings) || asked_for.contains(thread.task) ||
           (own->enabled && (!own->forge || own->forge->key() != thread.repo.key()));
}

std::vector<Thread> Poller::threads(Ledger& ledger) const {
    std::vector<Thread> own = ledger.threads().watched();
    std::erase_if(own, [&](const Thread& thread) { return !polls(ledger, thread); });
    for (const TaskId task : asked_for) {
        // It may have been opened again.
        if (auto pull = ledger.threads().pull_of(task);
            pull && pull->state == ThreadState::closed) {
            own.push_back(std::move(*pull));
        }
    }
    return own;
}

std::vector<ForgeRepo> PollRun::repos_of(Ledger& ledger, const Poller& poller) {
    std::map<std::string, ForgeRepo> repos;
    if (!poller.listing.empty()) {
        repos.emplace(poller.job->forge.value().key(), *poller.job->forge);
    }
    for (const Thread& thread : poller.threads(ledger)) {
        repos.emplace(thread.repo.key(), thread.repo);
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
        const bool is_at_rest = task && threads::is_at_rest(*task);
        asked.may_merge = thread.follows(Trigger::conflicts) &&
                          (!pull->has_tried_merge || thread.is_mentioned()) && !thread.need &&
                          is_at_rest;
        const auto change = task ? task->change() : std::nullopt;
        // One that has asked a question has no workspace either, if it had changed nothing.
        const bool may_start_anew = is_at_rest || (task && task->block() == Block::question &&
                                                   !threads::has_unpushed_work(*task));
        if (pull->commits || thread.ended || !may_start_anew ||
            (change && change->tip == pull->head && task->workspace.value().has_bundle)) {
            asked.known_tip = pull->head;
        }
    } else {
        seen_[thread.number] = thread.seen;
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
    for (Thread& thread : poller_.threads(ledger_)) {
        if (thread.repo.key() == repo_.key()) {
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

}  // namespace pastor
