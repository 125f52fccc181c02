#pragma once

#include "core/base/json_fwd.hpp"

// The steps of the built-in connectors. Each takes the line from its stdin, prints lines with
// `emit`, and throws to fail.
namespace pastor::connectors {

void emit(const Json& line);

void audit_to_syslog(const Json& input);
void audit_to_url(const Json& input);

void clock_list(const Json& input);

void github_list_issues(const Json& input);
void github_list_pulls(const Json& input);
void github_comment(const Json& input);
void github_push(const Json& input);

void paperclip_list(const Json& input);
void paperclip_claim(const Json& input);
void paperclip_comment(const Json& input);
void paperclip_hand_back(const Json& input);

}  // namespace pastor::connectors
