#pragma once

#include "head/connectors/services.hpp"

// Which token a step gets that reaches a forge. A token belongs to one host, and the
// step never sees that of another.
namespace pastor {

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

ForgeToken forge_token_for(const JobServices& services, const Job& job);
ForgeToken forge_token_for(const JobServices& services, const OutboxEntry& entry);
/// For a poll or a check. `job` is null if there is none.
ForgeToken forge_token_for(const JobServices& services, const ForgeRepo& repo, const Job* job);

/// The host has accepted the token, so no change to the jobs will send it to another.
void bind_to_host(Store& store, const ForgeToken& token);

}  // namespace pastor
