#pragma once

#include "head/jobs/services.hpp"

// Which token a step of `github-issues` or `github-prs` gets. A token belongs to one host, and the
// step never sees that of another.
namespace pastor {

bool is_forge(const std::string& connector);

/// `GH_TOKEN`, `GITHUB_TOKEN`, or one that names its host, such as `GH_TOKEN_GIT_EXAMPLE_ORG`.
bool is_token_variable(const std::string& name);

struct ForgeToken {
    /// With its port, unless that is the usual one. Empty for a step that reaches no forge.
    std::string host;
    /// Empty if the host has none.
    std::string value = {};
    /// Where to put one, for the step's errors.
    std::string advice = {};
    /// There is a token that may be this host's, but may as well be another's.
    bool in_doubt = false;

    /// For the step's environment.
    StringMap variables() const;
};

/// For the host in the `destination` or the `config` of a step's input.
ForgeToken forge_token_for(const JobServices& shop, const Connector& connector, const Json& input);

/// The host has accepted the token, so no change to the jobs will send it to another. In a turn.
void bind_to_host(Store& store, const ForgeToken& token);

}  // namespace pastor
