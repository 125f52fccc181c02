#include "core/store/job_store.hpp"

#include "core/base/json.hpp"
#include "core/store/connection.hpp"
#include "core/store/records.hpp"

namespace pastor {
namespace {

template <typename Rows>
std::vector<OutboxEntry> entries_in(Rows&& rows) {
    std::vector<OutboxEntry> entries;
    while (rows.next()) {
        entries.push_back(record_from<OutboxEntry>(rows.text(0)));
    }
    return entries;
}

template <typename Rows>
std::optional<OutboxEntry> first_entry_in(Rows&& rows) {
    auto entries = entries_in(rows);
    return entries.empty() ? std::nullopt : std::optional(std::move(entries[0]));
}

template <typename Rows>
std::map<std::string, std::int64_t> counts_in(Rows rows) {
    std::map<std::string, std::int64_t> counts;
    while (rows.next()) {
        counts[rows.text(0)] = rows.number(1);
    }
    return counts;
}

}  // namespace

JobState JobStore::state(const std::string& job) {
    return parse_json(db_.text("SELECT state FROM jobs WHERE name = ?", job).value_or("{}"))
        .get<JobState>();
}

void JobStore::save(const std::string& job, const JobState& state) {
    db_.run("REPLACE INTO jobs VALUES (?, ?)", job, json_line(state));
}

std::optional<ItemState> JobStore::item_state(const std::string& job, const std::string& key) {
    return from_name<ItemState>(
        db_.text("SELECT state FROM items WHERE job = ? AND key = ?", job, key).value_or(""));
}

std::optional<Item> JobStore::item(const std::string& job, const std::string& key) {
    auto rows = db_.query("SELECT fields, facts FROM items WHERE job = ? AND key = ?", job, key);
    if (!rows.next()) {
        return std::nullopt;
    }
    return Item{key, rows.text(0), parse_json(rows.text(1)).get<ItemFacts>()};
}

ItemState JobStore::offer(const std::string& job, const Item& item) {
    if (const auto& prefix = item.facts.replaces) {
        db_.run(
            "DELETE FROM items WHERE job = ?1 AND key >= ?2 AND key < ?2 || char(0x10ffff)"
            " AND key != ?3 AND state != 'taken'",
            job, *prefix, item.key);
    }
    // A taken item is brought up to date too, for the day that it is re-armed.
    const auto state = db_.text(
        "INSERT INTO items (job, key, state, rank, fields, facts) VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
        " ON CONFLICT DO UPDATE SET fields = ?5, facts = ?6 RETURNING state",
        job, item.key, name_of(item.facts.older ? ItemState::left : ItemState::waiting),
        item.facts.rank, item.fields, json_line(item.facts));
    return from_name<ItemState>(state.value()).value();
}

void JobStore::withdraw(const std::string& job, const std::string& key) {
    db_.run(
        "DELETE FROM items WHERE job = ?1 AND key >= ?2 AND key < ?2 || 'A'"
        " AND (key = ?2 OR key > ?2 || '@') AND state != 'taken'",
        job, key);
}

void JobStore::withdraw_all_but(const std::string& job, const std::set<std::string>& keys) {
    db_.run(
        "DELETE FROM items WHERE job = ? AND state IN ('waiting', 'left')"
        " AND key NOT IN (SELECT value FROM json_each(?))",
        job, json_line(keys));
}

void JobStore::forget_left(const std::string& job) {
    db_.run("DELETE FROM items WHERE job = ? AND state = 'left'", job);
}

bool JobStore::set_item_state(const std::string& job, const std::string& key, ItemState state,
                              const std::optional<std::string>& reason) {
    return db_.run("UPDATE items SET state = ?, reason = ? WHERE job = ? AND key = ?",
                   name_of(state), reason, job, key) > 0;
}

Strings JobStore::waiting_keys(const std::string& job) {
    Strings keys;
    for (auto rows = db_.query(
             "SELECT key FROM items WHERE job = ? AND state = 'waiting' ORDER BY rank, rowid", job);
         rows.next();) {
        keys.push_back(rows.text(0));
    }
    return keys;
}

std::int64_t JobStore::waiting_count(const std::string& job) {
    return db_.number("SELECT count(*) FROM items WHERE job = ? AND state = 'waiting'", job);
}

std::vector<HeldItem> JobStore::held_items(const std::string& job, int limit) {
    auto rows = db_.query(
        "SELECT key, substr(json_extract(fields, '$.title'), 1, 200), reason FROM items"
        " WHERE job = ? AND state = 'waiting' AND reason NOT NULL ORDER BY rank, rowid LIMIT ?",
        job, limit);
    std::vector<HeldItem> held;
    while (rows.next()) {
        held.push_back({rows.text(0), rows.text(1), rows.text(2)});
    }
    return held;
}

std::map<std::string, std::int64_t> JobStore::item_counts(const std::string& job) {
    // Only the rows of waiting items are read; the index is enough to count the others.
    auto counts = counts_in(db_.query(
        "SELECT state, count(*) FROM items WHERE job = ?1 AND state IN ('taken', 'left') GROUP BY 1"
        " UNION ALL SELECT iif(reason IS NULL, 'deferred', 'held'), count(*) FROM items"
        " WHERE job = ?1 AND state = 'waiting' GROUP BY 1",
        job));
    counts.insert({{"taken", 0}, {"left", 0}, {"held", 0}, {"deferred", 0}});
    return counts;
}

void JobStore::add(OutboxEntry& entry) {
    db_.run(
        "INSERT INTO outbox (lane, state, position, body, task, is_hook)"
        " VALUES ('', '', 0, '', ?, ?)",
        entry.task, entry.kind == OutboxKind::hook);
    entry.id = db_.database.getLastInsertRowid();
    save(entry);
}

void JobStore::save(const OutboxEntry& entry) {
    // A hook that backs off holds up those behind it; any other entry lets them pass.
    const Time position = entry.kind == OutboxKind::hook ? Time() : entry.due_at;
    db_.run("UPDATE outbox SET lane = ?, state = ?, position = ?, body = ? WHERE id = ?",
            entry.lane(), name_of(entry.state), position, json_line(entry), entry.id);
}

void JobStore::remove(const OutboxEntry& entry) {
    db_.run("DELETE FROM outbox WHERE id = ?", entry.id);
}

std::optional<OutboxEntry> JobStore::entry(std::int64_t id) {
    return first_entry_in(db_.query("SELECT body FROM outbox WHERE id = ?", id));
}

std::vector<OutboxEntry> JobStore::entries(bool all, int limit) {
    return entries_in(
        db_.query(fmt::format("SELECT body FROM outbox WHERE id IN (SELECT id FROM outbox {}"
                              " ORDER BY is_hook, id DESC LIMIT ?) ORDER BY id",
                              all ? "" : "WHERE state NOT IN ('sent', 'dropped')"),
                  limit));
}

std::optional<OutboxEntry> JobStore::unsettled_push(TaskId task) {
    return first_entry_in(
        db_.query("SELECT body FROM outbox WHERE task = ? AND lane LIKE '%.push'"
                  " AND state NOT IN ('sent', 'dropped') ORDER BY id DESC",
                  task));
}

std::vector<OutboxEntry> JobStore::pending_in(const std::string& lane) {
    return entries_in(db_.query(
        "SELECT body FROM outbox WHERE state = 'pending' AND lane = ? ORDER BY id", lane));
}

std::vector<OutboxEntry> JobStore::stuck_entries(int limit) {
    return entries_in(db_.query(
        "SELECT body FROM outbox WHERE state IN ('review', 'failed') ORDER BY id LIMIT ?", limit));
}

std::int64_t JobStore::prune_entries() {
    // The plus keeps SQLite from reading every sent entry through the index of states.
    db_.run("DELETE FROM outbox WHERE of_pruned_task AND +state IN ('sent', 'dropped')");
    return db_.number("SELECT count(*) FROM outbox WHERE of_pruned_task");
}

std::vector<OutboxEntry> JobStore::lane_heads() {
    std::vector<OutboxEntry> heads;
    for (std::string lane;; lane = heads.back().lane()) {
        auto next =
            first_entry_in(db_.query("SELECT body FROM outbox WHERE state = 'pending' AND lane > ?"
                                     " ORDER BY lane, position, id LIMIT 1",
                                     lane));
        if (!next) {
            return heads;
        }
        heads.push_back(std::move(*next));
    }
}

std::map<std::string, std::int64_t> JobStore::entry_counts() {
    return counts_in(
        db_.query("SELECT state, count(*) FROM outbox WHERE state IN ('review', 'pending', "
                  "'failed') GROUP BY 1"));
}

}  // namespace pastor
