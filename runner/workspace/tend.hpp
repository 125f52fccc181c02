#pragma once

#include "core/base/files.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {

/// Does what the head asks with a workspace, and returns the answer if one is due. Each action is
/// safe to repeat.
std::optional<frame::Tended> tend(const fs::path& claims, const frame::Tend& order);

}  // namespace pastor
