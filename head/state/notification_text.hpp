#pragma once

#include "core/jobs/notice.hpp"
#include "head/state/ledger.hpp"

// The words of notifications. Each text fits the smallest limit among the services, which is
// Discord's 2,000 characters, and says what it leaves out.
namespace pastor::notifications {

/// The kind of the notice that answers a button which no longer works.
constexpr const char* kTooLate = "too late";

Message news_of(const Notification& content);

/// How things stand now.
Message digest_of(Ledger& ledger);

/// A title may have been cut inside a secret, which is then not known for one.
std::string whole_words_of(const std::string& title);

}  // namespace pastor::notifications
