#pragma once

#include "core/config/provider.hpp"

// What the gateway knows of the three APIs' requests.
namespace pastor::dialect {

struct Route {
    std::string url;
    /// Whether a model answers, at a price.
    bool is_metered = false;
    /// For Gemini, which names it in the path.
    std::string model = {};
};

/// Where a request goes. Nothing unless it is one of the provider's model routes.
std::optional<Route> route_of(const Provider& provider, const std::string& method,
                              std::string_view target);

/// Whether a request shows the token, in any of the headers that these APIs keep a key in.
bool shows_token(const StringMap& headers, const std::string& token);

/// Those of an agent's headers that a provider needs, and the real key.
Strings headers_for(const Provider& provider, const StringMap& agents, const std::string& key);

/// Why `key` may not be used for `user`, which is not Claude Code.
std::optional<std::string> objection_to_key(const Provider& provider, const std::string& key,
                                            const std::string& user);

/// An error in the shape that each of the APIs' clients can read.
std::string error_body(int status, const std::string& message);

}  // namespace pastor::dialect
