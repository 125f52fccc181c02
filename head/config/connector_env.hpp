#pragma once

#include "core/base/places.hpp"
#include "core/jobs/connector.hpp"
#include "core/jobs/item_origin.hpp"
#include "head/config/saved_files.hpp"

// A connector's own variables and secrets.
namespace pastor {

/// What the connector's `.env` sets at this moment. Throws if it is broken.
StringMap env_file_of(const Places& places, SavedFiles& files, const std::string& connector);

/// Those of its `.env`. A built-in connector gets its secrets from the head's environment when
/// that file has none of them.
StringMap variables_of(const Connector& connector, StringMap env_file);
/// Those of them that are secret.
StringMap secrets_of(const Connector& connector, StringMap env_file);

/// Whether its steps reach a forge, and so get that one's token and no other.
inline bool is_forge(const Connector& connector) {
    return connector.built_in() && (lists_a_forge(connector.id) || connector.id == kForgeConnector);
}

/// A forge's token has one of the plain names, or one with its host, such as
/// `GH_TOKEN_GIT_EXAMPLE_ORG`.
inline constexpr std::array kPlainTokenNames{"GH_TOKEN", "GITHUB_TOKEN"};
constexpr std::string_view kHostTokenPrefix = "GH_TOKEN_";
bool is_token_variable(const std::string& name);

}  // namespace pastor
