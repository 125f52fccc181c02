#pragma once

#include "runner/round/folders.hpp"
#include "runner/walls/layout.hpp"

namespace pastor {

/// What the runner does first inside a sandbox. This process stays behind as its init, and ends it
/// when the agent or the keeper has gone. Its child takes on the limits, hands the keeper the
/// proxy's and the gateway's sockets and a line to the init, and returns the line to the keeper.
Fd set_up_inside(const RoundFolder& folder, const InsideSandbox& inside);

}  // namespace pastor
