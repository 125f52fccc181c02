#pragma once

namespace pastor {

/// A long queue that stays out of memory, and replies that outlive a head.
constexpr const char* kSchemaStep11 = R"sql(
    -- Queued tasks that a starting head need not read. Those with one `lane` were alike to the
    -- router when they were saved, so a release that tells more tasks apart empties this table.
    CREATE TABLE lane_tails (
        task INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
        lane INTEGER NOT NULL,
        queued_at INTEGER NOT NULL
    );

    -- Requests that a provider has been sent, with what to charge if their end is never seen.
    CREATE TABLE replies_in_flight (
        id INTEGER PRIMARY KEY,
        task INTEGER NOT NULL,
        provider TEXT NOT NULL,
        model TEXT NOT NULL,
        usage TEXT NOT NULL
    );
)sql";

}  // namespace pastor
