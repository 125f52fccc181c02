#pragma once

#include "head/state/ledger.hpp"

// The event log. A reader gets whole records, each with its task as it was at that moment. The
// store holds only what each event changed, and the task's prompt and item not at all.
namespace pastor {

/// From now on each of the ledger's events is stored and published.
void record_events(Ledger& ledger);

/// The records after `seq`, oldest first, each with its own "seq".
std::vector<Json> read_events(Store& store, std::int64_t seq, std::optional<TaskId> task,
                              int limit);

/// For a task that is pruned: its events stay, without what people and agents wrote.
void erase_event_text(Store& store, TaskId task);
/// The same for one whole record.
void erase_text(Json& record);

/// Deletes up to `limit` of the oldest events, if they are from before that time. Says how many.
int prune_events(Store& store, Time before, int limit);

}  // namespace pastor
