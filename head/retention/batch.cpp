#include "head/retention/batch.hpp"

#include "core/store/search_store.hpp"
#include "head/events/log.hpp"
#include "head/outbox/audit_forwarder.hpp"
#include "head/state/chains.hpp"

namespace pastor {
namespace {

constexpr int kTasksPrunedAtOnce = 50;
constexpr int kRecordsPrunedAtOnce = 200;
/// A batch ends sooner if its tasks are large.
constexpr std::int64_t kBytesFreedAtOnce = 2 << 20;

/// "due", "begun", or empty once the search index holds no word of a pruned task.
constexpr const char* kSearchCompaction = "search_compaction";

bool compact_search(Store& store) {
    const std::string stage = store.meta(kSearchCompaction).value_or("");
    if (stage.empty()) {
        return false;
    }
    const bool more = SearchStore(store).compact(stage == "due");
    store.set_meta(kSearchCompaction, more ? "begun" : "");
    return more;
}

std::optional<TaskId> prune_next_task(Ledger& ledger, const PruneRules& rules,
                                      const std::vector<TaskId>& spared,
                                      std::vector<TaskId>& pruned) {
    const auto task = ledger.store().prune_one(rules.states, rules.finished_by, spared);
    if (!task) {
        return ledger.store().take_task_to_erase();
    }
    if (!task->leftovers_on.empty()) {
        ledger.send(task->leftovers_on,
                    frame::WorkspaceRequest{task->id, frame::WorkspaceRequest::Action::remove});
    }
    return pruned.emplace_back(task->id);
}

bool prune_tasks(Ledger& ledger, const PruneRules& rules, std::vector<TaskId>& pruned) {
    Store& store = ledger.store();
    const std::int64_t enough = store.free_bytes() + kBytesFreedAtOnce;
    const std::vector<TaskId> awaited = chains::finished_parents(ledger.board());
    for (int count = 0; count < kTasksPrunedAtOnce && store.free_bytes() < enough; ++count) {
        const auto task = prune_next_task(ledger, rules, awaited, pruned);
        if (!task) {
            return false;
        }
        erase_event_text(store, *task);
        store.set_meta(kEventFileIsStale, "1");
        store.set_meta(kSearchCompaction, "due");
    }
    return true;
}

}  // namespace

PruneRules retention_rules(Ledger& ledger) {
    const Retention& retention = ledger.config().retention;
    PruneRules rules{.last_forwarded = last_audit_forwarded(ledger)};
    if (retention.tasks) {
        rules.states = {State::done, State::failed, State::stale, State::closed};
        rules.finished_by = ledger.now() - *retention.tasks;
    }
    if (retention.events) {
        rules.events_before = ledger.now() - *retention.events;
    }
    if (retention.audit) {
        rules.audit_before = ledger.now() - *retention.audit;
    }
    return rules;
}

bool prune_batch(Ledger& ledger, const PruneRules& rules, std::vector<TaskId>& pruned) {
    Store& store = ledger.store();
    bool more = !rules.states.empty() && prune_tasks(ledger, rules, pruned);
    more = more || compact_search(store);
    if (!more && rules.events_before) {
        more =
            prune_events(store, *rules.events_before, kRecordsPrunedAtOnce) == kRecordsPrunedAtOnce;
    }
    if (!more && rules.audit_before) {
        more = store.prune_audit(*rules.audit_before, rules.last_forwarded, kRecordsPrunedAtOnce) ==
               kRecordsPrunedAtOnce;
    }
    // With each batch, since SQLite searches all the free pages for each one that it releases.
    return store.release_space(kBytesFreedAtOnce) || more;
}

}  // namespace pastor
