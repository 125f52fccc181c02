#pragma once

#include <string>

#include "core/base/json_fwd.hpp"

namespace pastor::claude {

/// The part of a tool call that a person judges it by: the command, path, pattern or address.
std::string subject_of(const Json& input);

/// The rest of what a person needs to judge a call, such as the text to be written: further lines
/// of at most `limit` characters in all.
std::string particulars_of(const Json& input, std::size_t limit);

/// The prompt as the pane shows it.
std::string render_prompt(std::string_view prompt);

/// One of Claude's events as lines for the pane; empty for those that a reader can do without.
std::string render_event(const Json& event);

}  // namespace pastor::claude
