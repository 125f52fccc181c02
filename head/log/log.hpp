#pragma once

#include "core/base/text.hpp"

namespace pastor {

/// A dated line on stderr, which is serve.log for a head in the background.
void log_line(std::string_view text);

}  // namespace pastor
