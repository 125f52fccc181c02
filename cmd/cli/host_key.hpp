#pragma once

#include "cmd/cli/command.hpp"

namespace pastor::cli {

/// Sees to it that `ssh TARGET` works with no prompt, or throws an `Error` that says what to do. A
/// host key that is not yet known is shown, and added to known_hosts once it is confirmed: on the
/// terminal, by `--fingerprint` or by `--yes`.
void confirm_host_key(const Invocation& call, const std::optional<std::string>& ssh_config,
                      const std::string& target);

}  // namespace pastor::cli
