#pragma once

#include "head/state/ledger.hpp"

// One batch of pruning is one short transaction.
namespace pastor {

/// What is to go. Whatever this says, a live task stays, and so does one whose workspace is held.
struct PruneRules {
    std::vector<State> states = {};
    Time finished_by = {};
    std::optional<Time> events_before = {};
    std::optional<Time> audit_before = {};
    /// No later audit record goes.
    std::int64_t last_forwarded = 0;
};

/// What `[retention]` asks for now.
PruneRules retention_rules(Ledger& ledger);

/// Adds the tasks that it deletes to `pruned`. Returns whether there may be more to do.
bool prune_batch(Ledger& ledger, const PruneRules& rules, std::vector<TaskId>& pruned);

/// In `meta`: "1" while events.jsonl may have the text of a pruned task.
constexpr const char* kEventFileIsStale = "event_file_is_stale";

}  // namespace pastor
