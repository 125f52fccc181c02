#pragma once

#include <string>
#include <string_view>

#include "core/base/json_fwd.hpp"

// How every agent's work reads in the pane.
namespace pastor {

/// The part of a tool call that a person judges it by: the command, path, pattern or address.
std::string subject_of(const Json& input);

/// A tool call, as it is shown for approval.
struct CallDetail {
    std::string text;
    bool is_cut = false;
};

/// `subject`, then the rest of what a person needs to judge a call, such as the text to be written:
/// further lines of at most `limit` characters in all.
CallDetail describe_call(const Json& input, const std::string& subject, std::size_t limit);

std::string render_prompt(std::string_view prompt);
std::string render_prose(std::string_view text);
std::string render_call(std::string_view tool, std::string_view subject);
std::string render_result(std::string_view text, bool failed);

}  // namespace pastor
