#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// All that a round may write under its mode, apart from its agent's own files.
Strings writable_paths(const Plan& plan, const RoundContext& context);

}  // namespace pastor
