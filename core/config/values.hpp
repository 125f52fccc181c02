#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pastor {

/// Whether this may name a model, profile or job; machines and flocks may also use capitals.
bool is_name(std::string_view text, bool allow_capitals);

bool is_variable_name(std::string_view text);

/// One word that ssh cannot take for an option, and not `host:port`, which it takes for a name.
bool is_ssh_target(std::string_view text);
constexpr const char* kSshTargetHelp =
    "write user@host, ssh://user@host:2222 for another port, or a name from your ssh config";

/// Whether an environment entry looks like a credential, by its name or its value's shape.
bool looks_secret(std::string_view name, std::string_view value);

/// Whether a variable of the machine is kept from tasks. This errs on the side of keeping it.
bool may_hold_secret(std::string_view name, std::string_view value);

/// An http or https address with no user or password in it.
bool is_web_address(std::string_view text);

/// "https://github.com" for "https://api.github.com", and "https://host" for "https://host/api/v3".
std::string web_root_of(std::string_view api_url);

/// Why `pattern` is not one tool pattern, such as `WebFetch` or `Bash(git push:*)`. An agent
/// would quietly ignore a malformed deny, so none may get that far.
std::optional<std::string> pattern_flaw(std::string_view pattern);

/// The names that rules have for the agents' own tools.
const std::vector<std::string>& known_tools();

struct UnknownTool {
    std::string cause;
    std::string fix;
};
/// For a well-formed pattern whose tool pastor does not know. It may be a new one.
std::optional<UnknownTool> unknown_tool(std::string_view pattern);
/// The same, as the text of a warning.
std::optional<std::string> pattern_doubt(std::string_view pattern);

}  // namespace pastor
