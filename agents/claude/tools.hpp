#pragma once

#include "core/tasks/setup.hpp"

namespace pastor::claude {

/// The flags that say which of Claude's own tools exist.
Strings tool_flags(const Setup& setup);

}  // namespace pastor::claude
