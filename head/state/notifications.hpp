#pragma once

#include "core/jobs/notice.hpp"
#include "head/state/ledger.hpp"

// Telling a person who is away. Each message is an entry of the outbox, under its notifier's name.
namespace pastor::notifications {

/// Adds the notice to a message that is still gathering, or begins one. An approval that can be
/// shown whole gets a message of its own, with buttons.
void queue(Ledger& ledger, const std::string& name, const Notice& notice);

/// Returns the entry's id.
std::int64_t queue_test(Ledger& ledger, const std::string& name, const std::string& by);

/// When the notifier's next digest is due. The first is at the next such time.
std::optional<Time> next_digest(Ledger& ledger, const std::string& name);
void queue_digest(Ledger& ledger, const std::string& name);

/// The end of the quiet hours, if they hold an entry that has become due in them.
std::optional<Time> held_until(const Config& config, const OutboxEntry& entry, Time now);

/// Leaves out what has been dealt with meanwhile. Nothing if that is all of it.
std::optional<Message> message_for(Ledger& ledger, const OutboxEntry& entry);

/// Answers the one request that the token is for. If that is over, the person is told so.
void press(Ledger& ledger, const std::string& name, const std::string& token);

}  // namespace pastor::notifications
