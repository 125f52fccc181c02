#pragma once

#include <functional>

#include "core/base/text.hpp"

namespace pastor {

/// A dated line on stderr, which is serve.log for a head in the background.
void log_line(std::string_view text);

/// For work that nobody asked for, whose failure can only be logged.
void log_failure(const std::function<void()>& work);

}  // namespace pastor
