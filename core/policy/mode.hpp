#pragma once

#include "core/base/names.hpp"

namespace pastor {

/// How far a profile lets a task reach, from the strictest.
enum class Mode { read_only, workspace, full };
constexpr auto names(Mode) { return std::array{"read-only", "workspace", "full"}; }

}  // namespace pastor
