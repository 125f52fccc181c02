#pragma once

namespace pastor {

/// A long queue that stays out of memory.
constexpr const char* kSchemaStep11 = R"sql(
    -- Queued tasks that a starting head need not read. Those with one `lane` were alike to the
    -- router when they were saved, so a release that tells more tasks apart empties this table.
    CREATE TABLE lane_tails (
        task INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
        lane INTEGER NOT NULL,
        queued_at INTEGER NOT NULL
    );
)sql";

}  // namespace pastor
