#pragma once

#include "core/base/text.hpp"

namespace pastor {

/// An agent's text as a Markdown block that can notify nobody, link nowhere and hold no secret.
std::string quoted_for_comment(std::string_view text, const StringMap& secrets);

/// The same as a quotation, which keeps its lists and its code, and wraps.
std::string prose_for_comment(std::string_view text, const StringMap& secrets);

/// The same on one line, with no Markdown, as for a title.
std::string line_for_comment(std::string_view text);

/// A command or a name as Markdown code within a line, redacted.
std::string code_for_comment(std::string_view text);

/// Hidden in what is posted, and looked for before posting again.
std::string new_comment_marker();

/// The marker that a comment ends with, if any pastor posted it. A quoted one does not count.
std::optional<std::string> marker_in(std::string_view comment);

}  // namespace pastor
