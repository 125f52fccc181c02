#pragma once

#include <vector>

#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"
#include "core/base/time.hpp"

namespace pastor {

enum class OutboxKind { comment, hand_back, finish, hook, push, notification };
constexpr auto names(OutboxKind) {
    return std::array{"comment", "hand-back", "finish", "hook", "push", "notification"};
}

enum class OutboxState { review, pending, sent, dropped, failed };
constexpr auto names(OutboxState) {
    return std::array{"review", "pending", "sent", "dropped", "failed"};
}

/// What makes a job's push wait for a person, unless it is in the job's `deliver_unread`.
enum class Unread { strangers, outside_code, ci_files, commit_commands };
constexpr auto names(Unread) {
    return std::array{"strangers", "outside-code", "ci-files", "commit-commands"};
}

/// Something that the head owes the outside world. It is stored in the transaction that caused it.
struct OutboxEntry {
    std::int64_t id = 0;
    OutboxKind kind = OutboxKind::hook;
    OutboxState state = OutboxState::pending;
    /// For a notification, the name of its `[notify.NAME]`.
    std::string connector;
    /// For a hook, which of the connector's; its command, so that a manifest may be reordered.
    std::vector<std::string> hook;
    std::optional<std::string> job;
    std::optional<std::int64_t> task;
    /// The line of JSON for the step's stdin. Nothing is decided by it.
    std::string input;
    /// Which server's token it needs: a repository for `kForgeConnector`, else its job's `api_url`.
    std::optional<std::string> url;
    /// The user who asked for a push; nothing if a job did.
    std::optional<std::string> asked_by;
    int attempts = 0;
    Time created_at;
    Time due_at;
    /// Why it failed, or why it awaits review.
    std::optional<std::string> error;
    /// A person has let it go after it waited for review.
    bool reviewed = false;
    /// A person has asked for its next attempt.
    bool forced = false;
    /// A push that is no longer wanted. Its attempts only look whether an earlier one has landed.
    bool called_off = false;

    bool is_settled() const { return state == OutboxState::sent || state == OutboxState::dropped; }
    /// Whether it is deleted once it has been sent.
    bool leaves_no_record() const {
        return kind == OutboxKind::hook || kind == OutboxKind::finish ||
               kind == OutboxKind::notification;
    }
    /// Whether it is `kForgeConnector`'s. A user's own connector may have that name too.
    bool is_for_any_forge() const;
    /// The entries of one lane go one at a time.
    std::string lane() const { return connector + "." + name_of(kind); }
};
PASTOR_JSON(OutboxEntry);

}  // namespace pastor
