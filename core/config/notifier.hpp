#pragma once

#include <array>

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"

namespace pastor {

/// The kinds of `pastor watch` that an event announces.
inline constexpr std::array kNotifiedKinds{
    "approval", "question", "trust", "input", "failed", "stale",  "silent", "partial",
    "done",     "machine",  "login", "pool",  "job",    "follow", "outbox", "not kept"};

/// A `[notify.NAME]`. It has one of `ntfy`, `webhook`, `webhook_env` and `command`.
struct Notifier {
    struct QuietHours {
        TimeOfDay from;
        TimeOfDay until;
    };

    /// A topic's address.
    std::optional<std::string> ntfy;
    /// The name of a second topic on that server, to which buttons post.
    std::optional<std::string> answers;
    std::optional<std::string> webhook;
    Strings command;
    /// Each names a variable.
    std::optional<std::string> token_env;
    std::optional<std::string> button_token_env;
    std::optional<std::string> webhook_env;

    Strings on{kNotifiedKinds.begin(), kNotifiedKinds.end()};
    /// `done` is for every task that is done, and not just for one with a change to review.
    bool all = false;
    /// What comes within this of the first notice goes in the same message.
    Seconds gather{10};
    std::optional<QuietHours> quiet;
    /// The kinds that quiet hours do not hold.
    Strings urgent;
    std::optional<TimeOfDay> digest;

    /// "ntfy", "webhook" or "command".
    std::string service() const;
    Strings variables() const;
    /// `time` itself, unless it lies in the quiet hours; then their end.
    Time after_quiet(Time time) const;
};
/// Only what says where a message goes.
PASTOR_JSON(Notifier);

}  // namespace pastor
