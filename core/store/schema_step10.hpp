#pragma once

namespace pastor {

/// Search, and notifications that can be answered.
constexpr const char* kSchemaStep10 = R"sql(
    -- SEARCH --

    -- A row for each task, under its id; see search_store.hpp.
    CREATE VIRTUAL TABLE search USING fts5 (
        text, tokenize = 'porter unicode61 remove_diacritics 2', columnsize = 0);

    -- The tasks whose row of `search` is missing or out of date.
    CREATE TABLE search_backlog (task INTEGER PRIMARY KEY);
    INSERT INTO search_backlog SELECT id FROM tasks;
    CREATE TRIGGER search_new_task AFTER INSERT ON tasks BEGIN
        INSERT INTO search_backlog VALUES (new.id) ON CONFLICT DO NOTHING;
    END;
    CREATE TRIGGER search_changed_task AFTER UPDATE OF state ON tasks
    WHEN (old.state, old.machine, old.held, old.live)
        IS NOT (new.state, new.machine, new.held, new.live) BEGIN
        INSERT INTO search_backlog VALUES (new.id) ON CONFLICT DO NOTHING;
    END;
    CREATE TRIGGER search_new_prompt AFTER INSERT ON prompts WHEN new.round > 1 BEGIN
        INSERT INTO search_backlog VALUES (new.task) ON CONFLICT DO NOTHING;
    END;
    CREATE TRIGGER search_new_summary AFTER UPDATE OF summary ON rounds BEGIN
        INSERT INTO search_backlog VALUES (new.task) ON CONFLICT DO NOTHING;
    END;
    CREATE TRIGGER search_new_diff AFTER INSERT ON changes WHEN new.kind = 'diff' BEGIN
        INSERT INTO search_backlog VALUES (new.task) ON CONFLICT DO NOTHING;
    END;
    CREATE TRIGGER search_pruned_task AFTER DELETE ON tasks BEGIN
        DELETE FROM search WHERE rowid = old.id;
        DELETE FROM search_backlog WHERE task = old.id;
    END;

    -- SPENDING --

    -- The sums of `spending` over all tasks, so that a report need not read a row for each.
    CREATE TABLE spending_sums (
        day TEXT NOT NULL,
        provider TEXT NOT NULL,
        model TEXT NOT NULL,
        flock TEXT NOT NULL,
        job TEXT NOT NULL,
        agent TEXT NOT NULL,
        cost REAL NOT NULL DEFAULT 0,
        input INTEGER NOT NULL DEFAULT 0,
        output INTEGER NOT NULL DEFAULT 0,
        cache_read INTEGER NOT NULL DEFAULT 0,
        cache_write INTEGER NOT NULL DEFAULT 0,
        turns INTEGER NOT NULL DEFAULT 0,
        unpriced INTEGER NOT NULL DEFAULT 0,
        unpriced_cost REAL NOT NULL DEFAULT 0,
        PRIMARY KEY (day, provider, model, flock, job, agent)
    ) WITHOUT ROWID;
    INSERT INTO spending_sums
    SELECT day, provider, model, flock, job, agent, sum(cost), sum(input), sum(output),
        sum(cache_read), sum(cache_write), sum(turns), sum(unpriced), sum(unpriced_cost)
    FROM spending GROUP BY 1, 2, 3, 4, 5, 6;
    CREATE TRIGGER sum_new_spending AFTER INSERT ON spending BEGIN
        INSERT INTO spending_sums VALUES (
            new.day, new.provider, new.model, new.flock, new.job, new.agent, new.cost, new.input,
            new.output, new.cache_read, new.cache_write, new.turns, new.unpriced, new.unpriced_cost)
        ON CONFLICT DO UPDATE SET
            cost = cost + new.cost, input = input + new.input, output = output + new.output,
            cache_read = cache_read + new.cache_read, cache_write = cache_write + new.cache_write,
            turns = turns + new.turns, unpriced = unpriced + new.unpriced,
            unpriced_cost = unpriced_cost + new.unpriced_cost;
    END;
    CREATE TRIGGER sum_more_spending AFTER UPDATE ON spending BEGIN
        UPDATE spending_sums SET
            cost = cost + (new.cost - old.cost), input = input + new.input - old.input,
            output = output + new.output - old.output,
            cache_read = cache_read + new.cache_read - old.cache_read,
            cache_write = cache_write + new.cache_write - old.cache_write,
            turns = turns + new.turns - old.turns, unpriced = unpriced + new.unpriced - old.unpriced,
            unpriced_cost = unpriced_cost + (new.unpriced_cost - old.unpriced_cost)
        WHERE (day, provider, model, flock, job, agent)
            = (new.day, new.provider, new.model, new.flock, new.job, new.agent);
    END;

    -- TOKENS --

    -- Of each `task.send` that had one, so that a repeat says nothing twice.
    CREATE TABLE send_tokens (
        task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
        token TEXT NOT NULL,
        PRIMARY KEY (task, token)
    ) WITHOUT ROWID;

    -- The buttons of notifications that nobody has pressed yet.
    CREATE TABLE buttons (
        token TEXT PRIMARY KEY,
        notifier TEXT NOT NULL,
        forget_at INTEGER NOT NULL,
        body TEXT NOT NULL
    ) WITHOUT ROWID;
)sql";

}  // namespace pastor
