#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// An `[mcp.NAME]`. It has either a `command` or a `url`.
struct McpServer {
    enum class Place { head, machine };

    Place on = Place::head;
    Strings command;
    StringMap env;
    /// The head's variables that the command gets.
    Strings pass_env;
    std::optional<std::string> url;
    /// The head's variable with the key for `url`, and its header if it is no bearer token.
    std::optional<std::string> key_env;
    std::optional<std::string> key_header;
};
constexpr auto names(McpServer::Place) { return std::array{"head", "machine"}; }
/// Only what a machine needs to start it.
PASTOR_JSON(McpServer);

/// The rule that stands for all of a server's tools.
inline std::string mcp_rule(const std::string& server) { return "mcp__" + server; }

}  // namespace pastor
