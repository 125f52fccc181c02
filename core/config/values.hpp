#pragma once

#include <string>
#include <string_view>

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

/// False only of a path or a few letters, under a name that does not suggest a secret.
bool could_be_a_key(std::string_view name, std::string_view value);

/// An http or https address with no user or password in it.
bool is_web_address(std::string_view text);

/// "https://github.com" for "https://api.github.com", and "https://host" for "https://host/api/v3".
std::string web_root_of(std::string_view api_url);

}  // namespace pastor
