#pragma once

#include "core/base/files.hpp"
#include "core/base/time.hpp"
#include "core/config/address.hpp"

// What pastor asks of the system's `ssh`: to read the user's config, and to carry the stream
// when that config needs more than libssh has.
namespace pastor {

/// The user's ssh config for one host, as `ssh -G` prints it.
class SshSettings {
public:
    explicit SshSettings(std::string_view printed);

    /// By lower-case keyword; empty if it is unset or "none".
    std::string value(const std::string& keyword) const;

    /// The files that exist, of those that `keyword` names.
    std::vector<fs::path> files(const std::string& keyword) const;

    bool uses_agent() const;

    /// What libssh would ignore or get wrong here, if anything.
    std::optional<std::string> beyond_libssh() const;

private:
    std::multimap<std::string, std::string> values_;
};

/// Blocks. Throws an `Error` with ssh's own words if the config is broken.
SshSettings resolve_ssh_settings(const Address& address);

/// Runs a shell on the machine, with no prompt, no forwarding and no new host key accepted.
Strings openssh_command(const Address& address, Seconds connect_timeout);

}  // namespace pastor
