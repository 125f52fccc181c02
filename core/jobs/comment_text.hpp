#pragma once

#include "core/base/text.hpp"

namespace pastor {

/// An agent's text as a Markdown block that can notify nobody, link nowhere and hold no secret.
std::string quoted_for_comment(std::string_view text, const StringMap& secrets);

/// A command or a name as Markdown code within a line, redacted.
std::string code_for_comment(std::string_view text);

/// Hidden in what is posted, and looked for before posting again.
std::string new_comment_marker();

}  // namespace pastor
