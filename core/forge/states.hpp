#pragma once

#include "core/base/names.hpp"

namespace pastor {

/// Of an issue or a pull request.
enum class ThreadState { open, merged, closed };
constexpr auto names(ThreadState) { return std::array{"open", "merged", "closed"}; }

/// Of all of a commit's CI, apart from pastor's own status. `unknown` is also for when the token
/// may not read it.
enum class CiState { unknown, none, pending, passed, failed, needs_approval };
constexpr auto names(CiState) {
    return std::array{"unknown", "none", "pending", "passed", "failed", "needs approval"};
}

}  // namespace pastor
