#pragma once

#include "core/jobs/job.hpp"
#include "head/state/ledger.hpp"

// What the outbox sends next, and what becomes of an entry. An entry is tried until its step
// succeeds, ten times at most, across any number of restarts. So a step may run twice, and the
// built-in ones are written for that.
namespace pastor::outbox {

/// Makes it due now, unless a time is given, and returns its id.
std::int64_t add(Ledger& ledger, OutboxEntry entry, std::optional<Time> due_at = {});

struct Due {
    /// At most one for each lane.
    std::vector<OutboxEntry> now;
    /// When the first of the others will be.
    std::optional<Time> next;
};
/// A lane that is `busy` has a step running.
Due due(JobStore& store, const Strings& busy, Time now);

/// To be committed before the step starts, so that after a crash the next head backs off too.
void count_attempt(Ledger& ledger, OutboxEntry entry);

struct Attempt {
    Step step;
    std::string input;
    StringMap variables = {};
};
/// The connector no longer has such a step, or the work is done already.
struct Needless {};

/// A push is judged here, just before it goes, by its job as that is now. `job` is null if there is
/// none.
std::variant<Attempt, Needless, StepFailure> prepare_attempt(Ledger& ledger,
                                                             const OutboxEntry& entry,
                                                             const Connector& connector,
                                                             const Job* job);

/// Settles the entry, backs off, holds it for review, or gives up.
void end_attempt(Ledger& ledger, std::int64_t id, const std::optional<StepFailure>& failure);

/// Throws `parcel_not_found`.
OutboxEntry find(JobStore& store, std::int64_t id);

/// What a person can do. Both return the entry, and throw if it was sent or dropped already.
OutboxEntry send_now(Ledger& ledger, std::int64_t id);
OutboxEntry drop(Ledger& ledger, std::int64_t id);

/// Drops a push that is no longer wanted, once it is known whether it has landed.
void call_off(Ledger& ledger, OutboxEntry push);

}  // namespace pastor::outbox
