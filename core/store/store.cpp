#include "core/base/error.hpp"
#include "core/store/connection.hpp"
#include "core/store/schema.hpp"

namespace pastor {

Store::Store(const fs::path& file) {
    try {
        db_ = std::make_unique<Connection>(file);
        migrate(db_->database, migrations());
        db_->database.exec(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
            "PRAGMA journal_size_limit = 8388608; PRAGMA secure_delete = ON");
    } catch (const std::exception& failure) {
        throw Error("store_error", "cannot use {}, and left it untouched: {}", file.string(),
                    failure.what());
    }
}

Store::~Store() = default;

void Store::begin() { db_->run("BEGIN IMMEDIATE"); }
void Store::commit() { db_->run("COMMIT"); }
void Store::roll_back() noexcept { db_->database.tryExec("ROLLBACK"); }

std::int64_t Store::writes() const { return db_->database.getTotalChanges(); }

void Store::copy_to(const fs::path& file) { db_->run("VACUUM INTO ?", file.string()); }

std::optional<std::string> Store::meta(const std::string& key) {
    return db_->text("SELECT value FROM meta WHERE key = ?", key);
}

void Store::set_meta(const std::string& key, const std::string& value) {
    db_->run("REPLACE INTO meta VALUES (?, ?)", key, value);
}

std::int64_t Store::add_event(std::optional<TaskId> task, const std::string& record) {
    db_->run("INSERT INTO events (task, record) VALUES (?, ?)", task, record);
    return db_->database.getLastInsertRowid();
}

std::vector<Entry> Store::events_after(std::int64_t seq, std::optional<TaskId> task, int limit) {
    auto rows = db_->query(
        fmt::format("SELECT seq, record FROM events WHERE {} AND seq > ?2 ORDER BY seq LIMIT ?3",
                    task ? "task = ?1" : "?1 IS NULL"),
        task, seq, limit);
    std::vector<Entry> events;
    while (rows.next()) {
        events.push_back({rows.number(0), rows.text(1)});
    }
    return events;
}

std::int64_t Store::last_event() {
    return std::stoll(db_->text("SELECT coalesce(max(seq), 0) FROM events").value());
}

void Store::replace_event(std::int64_t seq, const std::string& record) {
    db_->run("UPDATE events SET record = ? WHERE seq = ?", record, seq);
}

std::vector<TaskId> Store::pruned_with_events() {
    std::vector<TaskId> ids;
    for (auto rows = db_->query("SELECT DISTINCT task FROM events WHERE task NOT NULL"
                                " AND task NOT IN (SELECT id FROM tasks)");
         rows.next();) {
        ids.push_back(rows.number(0));
    }
    return ids;
}

void Store::erase_log() noexcept { db_->database.tryExec("PRAGMA wal_checkpoint(TRUNCATE)"); }

void Store::add_audit(TaskId task, Time at, const std::string& record) {
    db_->run("INSERT INTO audit (at, task, record) VALUES (?, ?, ?)", at, task, record);
}

std::vector<Entry> Store::audit_after(std::int64_t seq, std::optional<TaskId> task, Time since,
                                      int limit) {
    auto rows =
        db_->query(fmt::format("SELECT seq, record FROM audit WHERE {} AND seq > ?2 AND at >= ?3 "
                               "ORDER BY seq LIMIT ?4",
                               task ? "task = ?1" : "?1 IS NULL"),
                   task, seq, since, limit);
    std::vector<Entry> records;
    while (rows.next()) {
        records.push_back({rows.number(0), rows.text(1)});
    }
    return records;
}

std::int64_t Store::last_audit() {
    return std::stoll(db_->text("SELECT coalesce(max(seq), 0) FROM audit").value());
}

bool Store::add_trust(const Trust& trust) {
    return db_->run("INSERT OR IGNORE INTO trust VALUES (?, ?, ?)", trust.machine, trust.repo,
                    trust.at) > 0;
}

bool Store::remove_trust(const std::string& machine, const std::string& repo) {
    return db_->run("DELETE FROM trust WHERE machine = ? AND repo = ?", machine, repo) > 0;
}

std::vector<Trust> Store::trust() {
    std::vector<Trust> pairs;
    for (auto rows = db_->query("SELECT machine, repo, at FROM trust ORDER BY 1, 2");
         rows.next();) {
        pairs.push_back({rows.text(0), rows.text(1), Time(Time::duration(rows.number(2)))});
    }
    return pairs;
}

void Store::set_cordon(const std::string& machine, const std::optional<std::string>& reason) {
    if (reason) {
        db_->run("REPLACE INTO cordons VALUES (?, ?)", machine, *reason);
    } else {
        db_->run("DELETE FROM cordons WHERE machine = ?", machine);
    }
}

StringMap Store::cordons() {
    StringMap reasons;
    for (auto rows = db_->query("SELECT machine, reason FROM cordons"); rows.next();) {
        reasons[rows.text(0)] = rows.text(1);
    }
    return reasons;
}

}  // namespace pastor
