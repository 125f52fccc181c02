#include "core/jobs/schedule.hpp"

#include "core/base/json.hpp"

namespace pastor {
namespace {

constexpr Seconds kFirstBackOff{60};
constexpr Seconds kLongestBackOff{3600};
constexpr Seconds kLongestAsked = std::chrono::hours(24);

}  // namespace

template <>
constexpr const char* kJsonKey<&JobState::query> = "question";
PASTOR_JSON_FIELDS(JobState, schedule, anchor, has_succeeded, failures, not_before, since, backfill,
                   cursor, query, relist, last_run_at, last_result, error)

bool follow_schedule(const Job& job, JobState& state, Time now) {
    const std::string schedule = job.enabled ? job.schedule() : "";
    if (schedule == state.schedule) {
        return false;
    }
    state.schedule = schedule;
    if (job.cron || !state.has_succeeded) {
        state.anchor = now;
    }
    return true;
}

bool follow_query(const Job& job, JobState& state, Time now) {
    if (state.since && job.backfill <= state.backfill && job.query == state.query) {
        return false;
    }
    state.since = std::min(state.since.value_or(now), now - job.backfill);
    state.backfill = job.backfill;
    state.query = job.query;
    state.cursor.reset();
    state.failures = 0;
    return true;
}

Time next_slot(const Job& job, const JobState& state) {
    if (job.cron) {
        return job.cron->next_after(state.anchor);
    }
    return state.has_succeeded ? state.anchor + job.every.value() : state.anchor;
}

Time next_due(const Job& job, const JobState& state, Time now) {
    // An interval that began in the future means that the clock was set back.
    const Time slot = job.every && state.anchor > now ? now : next_slot(job, state);
    // An edit of what the job asks may well be the fix, so it ends the back-off.
    return job.query == state.query ? std::max(slot, state.not_before.value_or(slot)) : slot;
}

void note_success(JobState& state, Time started) {
    state.anchor = started;
    state.has_succeeded = true;
    state.failures = 0;
    state.not_before.reset();
    state.error.reset();
}

void note_failure(JobState& state, Time now, Seconds asked) {
    const Seconds back_off =
        std::min(kFirstBackOff * (1 << std::min(state.failures++, 6)), kLongestBackOff);
    state.not_before = now + std::max(back_off, std::min(asked, kLongestAsked));
}

void note_pause(JobState& state, Time now, Seconds asked) {
    state.not_before = now + std::min(asked, kLongestAsked);
}

}  // namespace pastor
