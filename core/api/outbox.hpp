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
    /// The item's or the repo's address, or the item's key. For a hook it is the event's type, and
    /// for a notification its table.
    std::string to = {};
    /// The text that is posted.
    std::optional<std::string> body = {};
    int attempts = 0;
    std::optional<std::string> error = {};
    Timestamp created_at = {};
    Seconds age_secs = {};
    std::optional<Timestamp> next_attempt_at = {};
    /// An attempt is under way.
    bool sending = false;
    /// A push that writes nothing more, and only looks whether an earlier attempt has landed.
    bool called_off = false;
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

/// If an attempt is under way, it answers when that has ended, and fails if the entry was sent.
struct OutboxDrop {
    static constexpr const char* kName = "outbox.drop";
    static constexpr std::array kRequired{"id"};
    using Reply = OutboxRow;
    std::int64_t id = 0;
};
PASTOR_JSON(OutboxDrop);

/// Sends a message at once, tries it once, and answers when that has ended.
struct NotifyTest {
    static constexpr const char* kName = "notify.test";
    static constexpr std::array kRequired{"name"};
    using Reply = OutboxRow;
    std::string name = {};
};
PASTOR_JSON(NotifyTest);

}  // namespace pastor::api
