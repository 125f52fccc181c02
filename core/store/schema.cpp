#include "core/store/schema.hpp"

#include <SQLiteCpp/SQLiteCpp.h>

#include <array>

#include "core/base/error.hpp"
#include "core/store/schema_step10.hpp"
#include "core/store/schema_step11.hpp"
#include "core/store/schema_step7.hpp"
#include "core/store/schema_step8.hpp"
#include "core/store/schema_step9.hpp"

namespace pastor {
namespace {

constexpr int kApplicationId = 0x70617374;  // "past"

constexpr std::array kMigrations{R"sql(
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    INSERT INTO meta VALUES ('head_id', lower(hex(randomblob(8)))), ('last_task', '0');

    -- `body` is the whole task as JSON; the other columns repeat what queries select by.
    CREATE TABLE tasks (
        id INTEGER PRIMARY KEY,
        token TEXT UNIQUE,
        state TEXT NOT NULL,
        flock TEXT NOT NULL,
        machine TEXT,
        job TEXT NOT NULL,
        live INTEGER NOT NULL,
        of_note INTEGER NOT NULL,
        finished_at INTEGER,
        body TEXT NOT NULL
    );
    CREATE INDEX tasks_live ON tasks (id) WHERE live;
    CREATE INDEX tasks_of_note ON tasks (id) WHERE of_note;

    CREATE TABLE rounds (
        task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
        number INTEGER NOT NULL,
        plan TEXT,
        summary TEXT,
        PRIMARY KEY (task, number)
    );
    CREATE TABLE prompts (
        task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
        round INTEGER NOT NULL,
        text TEXT NOT NULL,
        PRIMARY KEY (task, round)
    );
    CREATE TABLE output (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
        text TEXT NOT NULL
    );
    CREATE INDEX output_by_task ON output (task, id);
    CREATE TABLE tails (
        task INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
        text TEXT NOT NULL
    );

    CREATE TABLE events (seq INTEGER PRIMARY KEY AUTOINCREMENT, task INTEGER, record TEXT NOT NULL);
    CREATE INDEX events_by_task ON events (task, seq);

    CREATE TABLE trust (
        machine TEXT NOT NULL,
        repo TEXT NOT NULL,
        at INTEGER NOT NULL,
        PRIMARY KEY (machine, repo)
    ) WITHOUT ROWID;
    CREATE TABLE cordons (machine TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID;
)sql",
                                 R"sql(
    CREATE TABLE jobs (name TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;

    -- Every key that a job has met. A taken one stays for good, even when its task is pruned.
    CREATE TABLE items (
        job TEXT NOT NULL,
        key TEXT NOT NULL,
        state TEXT NOT NULL,
        rank INTEGER NOT NULL,
        reason TEXT,
        facts TEXT NOT NULL,
        fields TEXT NOT NULL,
        PRIMARY KEY (job, key)
    );
    CREATE INDEX items_in_order ON items (job, state, rank);

    CREATE TABLE sources (
        task INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
        item TEXT NOT NULL,
        reply_to TEXT NOT NULL
    );

    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        lane TEXT NOT NULL,
        state TEXT NOT NULL,
        turn INTEGER NOT NULL,
        body TEXT NOT NULL
    );
    CREATE INDEX outbox_in_order ON outbox (state, lane, turn);
)sql",
                                 R"sql(
    -- Not tied to `tasks`: the trail outlives a pruned task.
    CREATE TABLE audit (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        at INTEGER NOT NULL,
        task INTEGER NOT NULL,
        record TEXT NOT NULL
    );
    CREATE INDEX audit_by_task ON audit (task, seq);
)sql",
                                 R"sql(
    -- A task's diff, and its bundle in hexadecimal, in pieces.
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
        kind TEXT NOT NULL,
        text TEXT NOT NULL
    );
    CREATE INDEX changes_by_task ON changes (task, kind, id);

    -- Whether it has a workspace that waits to be kept or discarded.
    ALTER TABLE tasks ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX tasks_held ON tasks (id) WHERE held;
)sql",
                                 R"sql(
    -- Not tied to `tasks`: what was spent outlives a pruned task.
    CREATE TABLE spending (
        day TEXT NOT NULL,
        task INTEGER NOT NULL,
        provider TEXT NOT NULL,
        model TEXT NOT NULL,
        flock TEXT NOT NULL,
        job TEXT NOT NULL,
        agent TEXT NOT NULL,
        cost REAL NOT NULL,
        input INTEGER NOT NULL,
        output INTEGER NOT NULL,
        cache_read INTEGER NOT NULL,
        cache_write INTEGER NOT NULL,
        turns INTEGER NOT NULL,
        unpriced INTEGER NOT NULL,
        PRIMARY KEY (day, task, provider, model)
    ) WITHOUT ROWID;
)sql",
                                 R"sql(
    -- The machines of pools, from before they are made until they are gone.
    CREATE TABLE leases (name TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;

    CREATE INDEX tasks_under_way ON tasks (id) WHERE of_note AND state != 'queued';
)sql", kSchemaStep7, kSchemaStep8, kSchemaStep9, kSchemaStep10, kSchemaStep11};

}  // namespace

std::span<const char* const> migrations() { return kMigrations; }

void migrate(SQLite::Database& database, std::span<const char* const> steps) {
    const auto read = [&](const char* sql) { return database.execAndGet(sql).getInt(); };
    const auto version = [&] { return static_cast<std::size_t>(read("PRAGMA user_version")); };
    if (read("SELECT count(*) FROM sqlite_schema") > 0 &&
        read("PRAGMA application_id") != kApplicationId) {
        throw Error("store_error",
                    "it is another program's database, or the earlier pastor's; move it away");
    }
    if (version() > steps.size()) {
        throw Error("store_error", "a newer pastor wrote it (schema {}, not {}); upgrade pastor",
                    version(), steps.size());
    }
    if (version() == steps.size()) {
        return;
    }
    SQLite::Transaction transaction(database, SQLite::TransactionBehavior::IMMEDIATE);
    for (const char* step : steps.subspan(version())) {
        database.exec(step);
    }
    database.exec(fmt::format("PRAGMA user_version = {}; PRAGMA application_id = {}", steps.size(),
                              kApplicationId));
    transaction.commit();
    database.exec("PRAGMA wal_checkpoint(TRUNCATE)");  // What a step removed leaves the file now.
}

}  // namespace pastor
