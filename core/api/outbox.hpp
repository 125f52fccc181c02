#pragma once

#include "core/api/wire.hpp"
#include "core/jobs/outbox_entry.hpp"

namespace pastor::api {

struct OutboxRow {
    std::int64_t id = 0;
    Name<OutboxKind> kind = {};
    Name<OutboxState> state = {};
    std::string connector = {};
    std::optional<std::string> job = {};
    std::optional<std::int64_t> task = {};
    /// The item's address or key; for a hook, the event's type.
    std::string to = {};
    /// The text that is posted.
    std::optional<std::string> body = {};
    int attempts = 0;
    std::optional<std::string> error = {};
    Timestamp created_at = {};
    Seconds age_secs = {};
    std::optional<Timestamp> next_attempt_at = {};
};
PASTOR_JSON(OutboxRow);

struct OutboxList {
    static constexpr const char* kName = "outbox.list";
    using Reply = std::vector<OutboxRow>;
    bool all = false;
};
PASTOR_JSON(OutboxList);

struct OutboxShow {
    static constexpr const char* kName = "outbox.show";
    static constexpr std::array kRequired{"id"};
    using Reply = OutboxRow;
    std::int64_t id = 0;
};
PASTOR_JSON(OutboxShow);

/// Answers when the next attempt has ended, or after 30 seconds.
struct OutboxSend {
    static constexpr const char* kName = "outbox.send";
    static constexpr std::array kRequired{"id"};
    using Reply = OutboxRow;
    std::int64_t id = 0;
};
PASTOR_JSON(OutboxSend);

struct OutboxDrop {
    static constexpr const char* kName = "outbox.drop";
    static constexpr std::array kRequired{"id"};
    using Reply = OutboxRow;
    std::int64_t id = 0;
};
PASTOR_JSON(OutboxDrop);

}  // namespace pastor::api
