#pragma once

#include "core/base/text.hpp"

// The form of a rule's pattern, and the tools that it may name.
namespace pastor {

/// Why `pattern` is not one tool pattern, such as `WebFetch` or `Bash(git push:*)`. An agent
/// would quietly ignore a malformed deny, so none may get that far.
std::optional<std::string> pattern_flaw(std::string_view pattern);

/// The names that rules have for the agents' own tools.
const Strings& known_tools();

struct UnknownTool {
    std::string cause;
    std::string fix;
};
/// For a well-formed pattern whose tool pastor does not know. It may be a new one.
std::optional<UnknownTool> unknown_tool(std::string_view pattern);
/// The same, as the text of a warning.
std::optional<std::string> pattern_doubt(std::string_view pattern);

}  // namespace pastor
