#pragma once

namespace pastor {

/// Issues and pull requests that belong to tasks.
constexpr const char* kSchemaStep9 = R"sql(
    -- Not tied to `tasks`: a comment that has been acted on must stay known.
    CREATE TABLE threads (
        id INTEGER PRIMARY KEY,
        repo TEXT NOT NULL,
        number INTEGER NOT NULL,
        task INTEGER NOT NULL,
        watched INTEGER NOT NULL,
        followed INTEGER NOT NULL,
        body TEXT NOT NULL,
        UNIQUE (repo, number)
    );
    CREATE INDEX threads_by_task ON threads (task);
    CREATE INDEX threads_watched ON threads (id) WHERE watched;

    -- The pull requests that pastor has opened. Like `spending`, this outlives a pruned task.
    CREATE TABLE pulls (
        repo TEXT NOT NULL,
        number INTEGER NOT NULL,
        state TEXT NOT NULL,
        day TEXT NOT NULL,
        task INTEGER NOT NULL,
        provider TEXT NOT NULL,
        model TEXT NOT NULL,
        flock TEXT NOT NULL,
        job TEXT NOT NULL,
        agent TEXT NOT NULL,
        PRIMARY KEY (repo, number)
    ) WITHOUT ROWID;

    UPDATE outbox SET lane = 'forge.push', body = json_set(body, '$.connector', 'forge')
    WHERE lane = 'github-issues.push';
)sql";

}  // namespace pastor
