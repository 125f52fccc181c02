#pragma once

#include "core/jobs/job.hpp"

namespace pastor {

/// What the head remembers of a job between runs.
struct JobState {
    /// The schedule that `anchor` belongs to; empty while the job is disabled.
    std::string schedule;
    /// The next run is the first after this. It moves only when a run has succeeded, so a crash
    /// or a failure loses no run, and runs that were missed collapse into one.
    Time anchor;
    bool has_succeeded = false;
    int failures = 0;
    std::optional<Time> not_before;

    /// The start of the last run that took all it found; at first, the first start less `backfill`.
    std::optional<Time> since;
    /// The longest `backfill` that `since` has been set back for.
    Seconds backfill{0};
    std::optional<std::string> cursor;
    /// The `Job::query` that the cursor, and any failures, belong to.
    std::string query;
    /// Set by a person, to have every item looked at again.
    bool relist = false;

    std::optional<Time> last_run_at;
    std::optional<std::string> last_result;
    std::optional<std::string> error;
};
PASTOR_JSON(JobState);

/// Starts the count afresh if the job is new, rescheduled or enabled again. True if it did.
bool follow_schedule(const Job& job, JobState& state, Time now);

/// Begins afresh from `backfill` ago if the job is new, asks something else, or has a longer
/// `backfill`. True if it did, and so what was left as older deserves another look.
bool follow_query(const Job& job, JobState& state, Time now);

/// The moment that the next run stands for. It is the same however often that run is attempted.
Time next_slot(const Job& job, const JobState& state);

/// When to start it: at its slot, or after a failure's back-off.
Time next_due(const Job& job, const JobState& state, Time now);

void note_success(JobState& state, Time started);

/// Backs off for a minute, doubling to an hour, or for `asked` if a server asked for longer.
void note_failure(JobState& state, Time now, Seconds asked);

/// For a run that went well, though a server has asked for a pause.
void note_pause(JobState& state, Time now, Seconds asked);

}  // namespace pastor
