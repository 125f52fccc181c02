#pragma once

#include "core/api/task_row.hpp"
#include "core/events/type.hpp"
#include "core/routing/accounts.hpp"

namespace pastor::api {

/// The record of an event, as `pastor events`, events.jsonl and hooks get it, with a "seq" added.
struct EventRow {
    Timestamp at = {};
    Name<EventType> type = {};
    std::optional<std::string> job = {};
    /// As it was at that moment.
    std::optional<TaskRow> task = {};
    Json machine = {};
    IfSet<std::string> model = {};
    /// Of a task that has finished.
    IfSet<SummaryRow> summary = {};
    /// Its form depends on the type. The key is left out where there is none.
    Json detail = {};
};
PASTOR_JSON(EventRow);

/// Of each event that tells of a failure.
struct ErrorDetail {
    std::optional<std::string> error = {};
};
PASTOR_JSON(ErrorDetail);

/// Of `account.held`.
struct HoldDetail {
    std::string account = {};
    Name<Hold::Cause> cause = {};
    Timestamp until = {};
    std::string why = {};
};
PASTOR_JSON(HoldDetail);

/// Of the `pool` events.
struct PoolDetail {
    std::string pool = {};
    std::string machine = {};
    std::optional<TaskId> task = {};
    std::optional<std::string> error = {};
};
PASTOR_JSON(PoolDetail);

/// Of `outbox.review`.
struct ReviewDetail {
    std::int64_t parcel = 0;
    IfSet<std::string> why = {};
};
PASTOR_JSON(ReviewDetail);

struct EventPage {
    /// Each reads as an `EventRow`, and has exactly the keys that it was recorded with.
    std::vector<Json> events = {};
    std::int64_t cursor = 0;
};
PASTOR_JSON(EventPage);

struct EventList {
    static constexpr const char* kName = "events";
    static constexpr bool kRepeatable = true;
    using Reply = Nothing;
    using Update = EventPage;
    std::optional<TaskId> task = {};
    bool follow = false;
    std::int64_t cursor = 0;
};
PASTOR_JSON(EventList);

}  // namespace pastor::api
