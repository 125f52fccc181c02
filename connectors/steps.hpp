#pragma once

#include <string>

#include "core/base/json_fwd.hpp"

// The steps of the built-in connectors. Each takes the line from its stdin, prints lines with
// `emit`, and throws to fail.
namespace pastor::connectors {

/// Codes of an `Error` that the outbox does not try again: a person has to read the change first,
/// or to put something right.
constexpr const char* kNeedsReview = "needs_review";
constexpr const char* kNeedsFix = "needs_fix";

void emit(const Json& line);
/// For a run that goes on. The job shows it until its next run.
void warn(const std::string& message);

void audit_to_syslog(const Json& input);
void audit_to_url(const Json& input);

void clock_list(const Json& input);

void forge_list_issues(const Json& input);
void forge_list_pulls(const Json& input);
void forge_comment(const Json& input);
void forge_push(const Json& input);
void forge_poll(const Json& input);
void forge_check(const Json& input);

void notify_by_ntfy(const Json& input);
void notify_by_webhook(const Json& input);
/// It prints each press until it is ended.
void list_presses(const Json& input);

void paperclip_list(const Json& input);
void paperclip_claim(const Json& input);
void paperclip_comment(const Json& input);
void paperclip_hand_back(const Json& input);

}  // namespace pastor::connectors
