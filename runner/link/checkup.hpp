#pragma once

#include "runner/round/folders.hpp"

namespace pastor {

/// Tries on this machine what its tasks will need, in the way that they will. Blocks.
frame::Examined examine(const fs::path& claims, const frame::Examine& order, bool on_head_machine);

}  // namespace pastor
