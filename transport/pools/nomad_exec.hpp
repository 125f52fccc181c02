#pragma once

#include "transport/pools/nomad_api.hpp"

namespace pastor::pools {

/// Joins the standard streams to a command in an allocation, over Nomad's WebSocket, until either
/// side ends.
void relay_exec(const NomadApi::Connection& connection);

}  // namespace pastor::pools
