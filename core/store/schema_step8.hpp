#pragma once

namespace pastor {

/// Checks, and changes that other tasks start from.
constexpr const char* kSchemaStep8 = R"sql(
-- Each has the number of the agent's round whose change it checks.
CREATE TABLE check_rounds (
    id INTEGER PRIMARY KEY,
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    launch TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL
);
CREATE INDEX check_rounds_by_task ON check_rounds (task, id);

-- Keeping a change used to delete its bundle.
UPDATE tasks SET body = json_set(body,
    '$.workspace.has_bundle', json('false'), '$.workspace.bundle_bytes', 0,
    '$.workspace.kept_tip', coalesce(json_extract(body, '$.workspace.changes.tip'), ''))
WHERE json_extract(body, '$.workspace.state') = 'kept';

-- A copy of a task's bundle, for as long as any task starts from it. `source` may be pruned.
CREATE TABLE start_bundles (
    id INTEGER PRIMARY KEY,
    source INTEGER NOT NULL,
    tip TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (source, tip)
);
CREATE TABLE starts (
    task INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    bundle INTEGER NOT NULL
);
CREATE INDEX starts_by_bundle ON starts (bundle);
CREATE TRIGGER drop_unused_bundle AFTER DELETE ON starts BEGIN
    DELETE FROM start_bundles WHERE id = old.bundle
        AND NOT EXISTS (SELECT 1 FROM starts WHERE bundle = old.bundle);
END;
)sql";

}  // namespace pastor
