#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// What the round's program says to `--version`, such as "0.72.0". Asking can take seconds, so the
/// answer is kept in `claims` for the day, or until the program changes.
std::optional<std::string> agent_version(const RoundContext& context, const fs::path& claims);

}  // namespace pastor
