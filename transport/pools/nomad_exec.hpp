#pragma once

#include "transport/pools/nomad_api.hpp"

namespace pastor::pools {

/// Joins the standard streams to a command in an allocation, over Nomad's WebSocket, until either
/// side ends.
void carry_exec(const NomadApi::Line& line);

}  // namespace pastor::pools
