#pragma once

#include <string>

#include "core/base/json_fwd.hpp"

namespace pastor::claude {

/// One of Claude's events as lines for the pane; empty for those that a reader can do without.
std::string render_event(const Json& event);

}  // namespace pastor::claude
