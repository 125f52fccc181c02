#pragma once

namespace pastor {

/// The first step after release 1.0.0.
constexpr const char* kSchemaStep7 = R"sql(
    PRAGMA secure_delete = ON;

    -- SPENDING --

    -- What the tokens with no known price counted for. It used to be a dollar for 200,000.
    ALTER TABLE spending ADD COLUMN unpriced_cost REAL NOT NULL DEFAULT 0;
    UPDATE spending SET unpriced_cost = unpriced / 200000.0;

    -- ROUNDS --

    -- The config's variables may be keys, and are no longer stored.
    UPDATE rounds SET plan = json_patch(plan, json_object('env', json((
        SELECT json_group_object(key, '[hidden]')
        FROM tasks, json_each(body, '$.setup.env') WHERE tasks.id = rounds.task))))
    WHERE task IN (SELECT id FROM tasks WHERE json_extract(body, '$.setup.env') NOT NULL);
    UPDATE rounds SET plan = json_remove(plan, '$.hosts_env')
    WHERE json_extract(plan, '$.hosts_env') NOT NULL;

    -- A round is a row. Of those that had been followed by another, only the number is known.
    ALTER TABLE rounds ADD COLUMN kind TEXT NOT NULL DEFAULT 'agent';
    ALTER TABLE rounds ADD COLUMN body TEXT;
    UPDATE rounds SET body = json_object(
        'number', number, 'cause', iif(number = 1, 'prompt', 'unknown'));

    -- TASKS --

    DROP INDEX tasks_of_note;
    DROP INDEX tasks_under_way;
    DROP INDEX tasks_held;

    -- `unread` is in no body: it is set when a task finishes, and cleared when a person looks.
    ALTER TABLE tasks RENAME COLUMN of_note TO unread;
    -- It failed, went stale or left work undone.
    ALTER TABLE tasks ADD COLUMN troubled INTEGER NOT NULL DEFAULT 0;
    -- Its change could not be kept, and waits for a decision.
    ALTER TABLE tasks ADD COLUMN not_kept INTEGER NOT NULL DEFAULT 0;
    UPDATE tasks SET
        unread = finished_at NOT NULL AND body ->> 'seen' IS NOT 1,
        troubled = finished_at NOT NULL AND (state != 'done'
            OR coalesce(body ->> '$.summary.outcome', '') IN ('partial', 'blocked')),
        not_kept = held AND body ->> '$.workspace.error' NOT NULL
            AND body ->> '$.workspace.state' != 'delivering';

    -- What is queued for a declared fleet never moves to the implicit `local`.
    UPDATE tasks SET body = json_set(body, '$.request.needs_declared_machine', json('true'))
    WHERE live AND EXISTS (
        SELECT 1 FROM meta WHERE key = 'last_good_flock_toml'
        AND (char(10) || value LIKE '%' || char(10) || '[[machine]]%'
             OR char(10) || value LIKE '%' || char(10) || '[[pool]]%'));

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
        'state', NULL, 'block', NULL, 'error', NULL, 'exit_code', NULL, 'finished_at', NULL,
        'seen', NULL, 'setup', json_object('env', NULL)));

    CREATE INDEX tasks_listed ON tasks (id, flock, job, machine, state) WHERE live OR unread;
    CREATE INDEX tasks_under_way ON tasks (id, flock, job, machine, state)
        WHERE (live OR unread) AND state != 'queued';
    CREATE INDEX tasks_unread ON tasks (id) WHERE unread AND NOT live;
    CREATE INDEX tasks_unread_by_state ON tasks (state) WHERE unread AND NOT live;
    CREATE INDEX tasks_troubled ON tasks (id) WHERE troubled AND unread AND NOT live;
    CREATE INDEX tasks_held ON tasks (machine) WHERE held AND NOT live;
    CREATE INDEX tasks_not_kept ON tasks (id) WHERE not_kept AND NOT live;
    CREATE INDEX tasks_prunable ON tasks (state, finished_at) WHERE NOT held AND NOT live;
    CREATE INDEX tasks_by_state ON tasks (state);
    CREATE INDEX tasks_by_flock ON tasks (flock);
    CREATE INDEX tasks_by_job ON tasks (job);
    CREATE INDEX tasks_by_machine ON tasks (machine) WHERE machine NOT NULL;

    -- One row, since counting would read an entry for each task.
    CREATE TABLE task_counts AS SELECT count(*) AS total,
        count(*) FILTER (WHERE unread AND NOT live) AS unread,
        count(*) FILTER (WHERE troubled AND unread AND NOT live) AS troubled FROM tasks;
    CREATE TRIGGER count_new_task AFTER INSERT ON tasks BEGIN
        UPDATE task_counts SET total = total + 1,
            unread = unread + (new.unread AND NOT new.live),
            troubled = troubled + (new.troubled AND new.unread AND NOT new.live);
    END;
    CREATE TRIGGER count_pruned_task AFTER DELETE ON tasks BEGIN
        UPDATE task_counts SET total = total - 1,
            unread = unread - (old.unread AND NOT old.live),
            troubled = troubled - (old.troubled AND old.unread AND NOT old.live);
    END;
    CREATE TRIGGER count_changed_task AFTER UPDATE ON tasks WHEN old.unread OR new.unread BEGIN
        UPDATE task_counts SET
            unread = unread + (new.unread AND NOT new.live) - (old.unread AND NOT old.live),
            troubled = troubled + (new.troubled AND new.unread AND NOT new.live)
                - (old.troubled AND old.unread AND NOT old.live);
    END;

    -- How far a round's output has come since its task's body was written.
    CREATE TABLE progress (
        task INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
        seq INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        at INTEGER NOT NULL
    );

    -- EVENTS; see `StoredEvent` --

    CREATE TABLE event_templates (id INTEGER PRIMARY KEY, body TEXT NOT NULL UNIQUE);
    -- What `record` changes: that template, or with null the task's previous event. With 0 it is
    -- the whole record, as all of release 1.0.0's are.
    ALTER TABLE events ADD COLUMN template INTEGER DEFAULT 0;
    CREATE INDEX events_by_template ON events (template) WHERE template > 0;
    CREATE TABLE event_texts (
        seq INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
        text TEXT NOT NULL
    );

    -- Release 1.0.0 left the text in a pruned task's events. The next prune takes it out.
    CREATE TABLE events_to_erase (task INTEGER PRIMARY KEY);
    INSERT INTO events_to_erase
    SELECT DISTINCT task FROM events WHERE task NOT NULL AND task NOT IN (SELECT id FROM tasks);

    -- OUTBOX --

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
    CREATE INDEX outbox_unsettled ON outbox (is_hook, id DESC)
        WHERE state NOT IN ('sent', 'dropped');

    -- AUDIT --

    CREATE INDEX audit_by_time ON audit (at);
)sql";

}  // namespace pastor
