#pragma once

#include "core/base/names.hpp"
#include "core/base/text.hpp"

namespace pastor {

enum class SshClient { libssh, openssh };
constexpr auto names(SshClient) { return std::array{"libssh", "openssh"}; }

/// How the head reaches a machine.
struct Address {
    enum class Kind { local, ssh, command, pull, pool };
    Kind kind = Kind::local;
    std::string ssh;
    SshClient client = SshClient::libssh;
    std::optional<std::string> ssh_config;
    /// For a pool, the name of its driver.
    Strings command;
    /// A folder on the machine in which the runner makes its own, in place of the usual one.
    std::optional<std::string> runner_dir = {};

    /// The ssh target or the command line; else "local" or "pull".
    std::string endpoint() const;
    /// With `runner_dir`: all that decides where a round's claim lies.
    std::string place() const;

    bool operator==(const Address&) const = default;
};

}  // namespace pastor
