#pragma once

#include "core/base/files.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {

/// Does what the head or a keeper asks with a workspace, and writes each `Tended` to `output`. It
/// closes that before it deletes files, unless it was asked to collect. Each action is safe to
/// repeat.
void tend(const fs::path& claims, const frame::Tend& order, Fd output);

}  // namespace pastor
