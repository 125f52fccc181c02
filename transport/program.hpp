#pragma once

#include "core/base/process.hpp"
#include "transport/wire.hpp"

namespace pastor {

/// Runs the program, and copies bytes between it and `socket` until either hangs up. It is then
/// ended. This blocks.
void carry_by_program(Spawn request, const Fd& socket, WireNotes& notes);

}  // namespace pastor
