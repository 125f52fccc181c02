#pragma once

#include <string_view>

namespace pastor {

/// Whether a summary's outcome says that work is left. Such a task ends `done`, but is no pass.
constexpr bool is_incomplete(std::string_view outcome) {
    return outcome == "partial" || outcome == "blocked";
}

}  // namespace pastor
