#pragma once

#include "transport/pools/nomad_api.hpp"

namespace pastor::pools {

/// For the start of the exec's script. Nomad tells of a command's end only once its input is closed
/// or written to, so the script has to ask for that.
constexpr const char* kAnnounceEnd = R"(trap "printf '\4' >&2" EXIT; )";

/// Joins the standard streams to a command in an allocation, over Nomad's WebSocket, until either
/// side ends.
void relay_exec(const NomadApi::Connection& connection);

}  // namespace pastor::pools
