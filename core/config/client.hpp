#pragma once

#include <optional>
#include <string_view>

#include "core/config/problem.hpp"

namespace pastor {

/// client.toml: a head on another computer.
struct RemoteHead {
    std::string ssh;
    /// The program there, if it is not on the PATH that sshd gives.
    std::string pastor = "pastor";
};

std::optional<RemoteHead> read_client(const std::string& file, std::string_view text,
                                      Problems& problems);

}  // namespace pastor
