#include "core/store/schema.hpp"

#include <SQLiteCpp/SQLiteCpp.h>

#include <array>

#include "core/base/error.hpp"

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
)sql",
                                 R"sql(
    -- Unread tasks that did not end well, however many others are unread.
    CREATE INDEX tasks_in_trouble ON tasks (id) WHERE of_note AND NOT live
        AND (state != 'done' OR json_extract(body, '$.summary.outcome') IN ('partial', 'blocked'));
)sql",
                                 R"sql(
    -- What the tokens with no known price counted for. It used to be a dollar for 200,000.
    ALTER TABLE spending ADD COLUMN unpriced_cost REAL NOT NULL DEFAULT 0;
    UPDATE spending SET unpriced_cost = unpriced / 200000.0;

    -- The config's variables may be keys, and are no longer stored.
    PRAGMA secure_delete = ON;
    UPDATE rounds SET plan = json_patch(plan, json_object('env', json((
        SELECT json_group_object(key, '[hidden]')
        FROM tasks, json_each(body, '$.setup.env') WHERE tasks.id = rounds.task))))
    WHERE task IN (SELECT id FROM tasks WHERE json_extract(body, '$.setup.env') NOT NULL);
    UPDATE rounds SET plan = json_remove(plan, '$.hosts_env')
    WHERE json_extract(plan, '$.hosts_env') NOT NULL;
    UPDATE tasks SET body = json_remove(body, '$.setup.env')
    WHERE json_extract(body, '$.setup.env') NOT NULL;

    -- What is queued for a declared fleet never moves to the implicit `local`.
    UPDATE tasks SET body = json_set(body, '$.request.needs_declared_machine', json('true'))
    WHERE live AND EXISTS (
        SELECT 1 FROM meta WHERE key = 'last_good_flock_toml'
        AND (char(10) || value LIKE '%' || char(10) || '[[machine]]%'
             OR char(10) || value LIKE '%' || char(10) || '[[pool]]%'));
)sql",
                                 R"sql(
    -- A round is a row. Of those that had been followed by another, only the number is known.
    ALTER TABLE rounds ADD COLUMN kind TEXT NOT NULL DEFAULT 'agent';
    ALTER TABLE rounds ADD COLUMN body TEXT;
    UPDATE rounds SET body = json_object(
        'number', number, 'cause', iif(number = 1, 'prompt', 'unknown'));

    -- A task's state, block, error and placement become its status. A patch leaves out each null.
    UPDATE tasks SET body = json_patch(body, json_object(
        'status', json_object(
            'type', CASE
                WHEN finished_at NOT NULL THEN iif(live, 'stopping', 'finished')
                WHEN body ->> 'block' = 'trust' THEN 'awaiting_trust'
                WHEN body ->> 'block' = 'question' THEN 'awaiting_answer'
                WHEN state = 'blocked' THEN 'running'
                ELSE state END,
            'obstacle', iif(state = 'queued', body ->> 'error', NULL),
            'why', iif(state = 'waiting', body ->> 'error', NULL),
            'question', iif(body ->> 'block' = 'question', body ->> 'error', NULL),
            'machines', json(iif(body ->> 'block' = 'trust', json_array(substr(
                body ->> 'error', 41, instr(substr(body ->> 'error', 41), ' ') - 1)), NULL)),
            'idle', body -> '$.round.idle',
            'placement', json(iif(body ->> '$.round.placed', body -> 'round', NULL)),
            'end', json(iif(finished_at IS NULL, NULL,
                json_object('state', state, 'error', body ->> 'error', 'at', finished_at)))),
        'visit', body -> '$.request.visit',
        'round', json_object(
            'kind', iif(body ->> '$.request.visit' IS NULL, 'agent', 'shell'),
            'cause', iif(body ->> '$.round.number' = 1, 'prompt', 'unknown'),
            'machine', iif(body ->> '$.round.seq' > 0 OR body ->> '$.round.placed', machine, NULL),
            'exit_code', body -> 'exit_code',
            'started_at', iif(body ->> '$.round.number' = 1, body ->> 'started_at', NULL),
            'usage', json(iif(body ->> '$.round.number' = 1, body -> 'usage', NULL)),
            'end', json(iif(live AND body ->> 'block' IS NOT 'question', NULL,
                json_object('state', state, 'error', body ->> 'error',
                            'at', coalesce(finished_at, body ->> 'updated_at'))))),
        'machine', coalesce(machine, iif(body ->> '$.request.visit' IS NULL, NULL,
                                         body ->> '$.request.machine')),
        'state', NULL, 'block', NULL, 'error', NULL, 'exit_code', NULL, 'finished_at', NULL));
)sql",
                                 R"sql(
    -- What the outbox selects and decides by, which used to be only inside an entry's input.
    ALTER TABLE outbox RENAME COLUMN turn TO position;
    ALTER TABLE outbox ADD COLUMN task INTEGER;
    ALTER TABLE outbox ADD COLUMN is_hook INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE outbox ADD COLUMN of_pruned_task INTEGER NOT NULL DEFAULT 0;
    UPDATE outbox SET task = body ->> 'task', is_hook = body ->> 'kind' = 'hook', body = json_set(
        body, '$.asked_by', body ->> 'input' ->> 'by',
        '$.url', coalesce(body ->> 'input' ->> '$.destination.url',
                          CAST(body ->> 'input' ->> '$.config.api_url' AS TEXT)));
    UPDATE outbox SET of_pruned_task = 1 WHERE task NOT NULL AND task NOT IN (SELECT id FROM tasks);
    CREATE TRIGGER outbox_on_prune AFTER DELETE ON tasks BEGIN
        UPDATE outbox SET of_pruned_task = 1 WHERE task = old.id;
    END;
    CREATE INDEX outbox_by_task ON outbox (task);
    CREATE INDEX outbox_of_pruned_tasks ON outbox (id) WHERE of_pruned_task;
    CREATE INDEX outbox_latest ON outbox (is_hook, id DESC);
    CREATE INDEX outbox_unsettled ON outbox (is_hook, id DESC) WHERE state NOT IN ('sent', 'dropped');
)sql"};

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
