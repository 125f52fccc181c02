#include "core/base/error.hpp"
#include "core/store/connection.hpp"
#include "core/store/schema.hpp"

namespace pastor {
namespace {

constexpr const char* kLetFileShrink = "PRAGMA auto_vacuum = INCREMENTAL";

/// A file that release 1.0.0 made can shrink only once it has been rewritten. That is all or
/// nothing, and needs room for a copy; without it the store works on, and the next start tries
/// again.
void make_shrinkable(SQLite::Database& database) {
    if (database.execAndGet("PRAGMA auto_vacuum").getInt() == 0) {
        database.tryExec(kLetFileShrink);
        database.tryExec("VACUUM");
        database.tryExec("PRAGMA wal_checkpoint(TRUNCATE)");
    }
}

}  // namespace

Store::Store(const fs::path& file) {
    try {
        db_ = std::make_unique<Connection>(file);
        if (db_->number("PRAGMA page_count") == 0) {
            db_->database.exec(kLetFileShrink);
        }
        migrate(db_->database, migrations());
        db_->database.exec(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
            "PRAGMA journal_size_limit = 8388608; PRAGMA secure_delete = ON");
        make_shrinkable(db_->database);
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

std::int64_t Store::free_bytes() {
    return db_->number("PRAGMA freelist_count") * db_->number("PRAGMA page_size");
}

bool Store::release_space(std::int64_t bytes) {
    const std::int64_t before = free_bytes();
    db_->database.exec(
        fmt::format("PRAGMA incremental_vacuum({})", bytes / db_->number("PRAGMA page_size") + 1));
    const std::int64_t left = free_bytes();
    return left > 0 && left < before;
}

void Store::erase_log() noexcept { db_->database.tryExec("PRAGMA wal_checkpoint(TRUNCATE)"); }

std::optional<std::string> Store::meta(const std::string& key) {
    return db_->text("SELECT value FROM meta WHERE key = ?", key);
}

void Store::set_meta(const std::string& key, const std::string& value) {
    db_->run("REPLACE INTO meta VALUES (?, ?)", key, value);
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
