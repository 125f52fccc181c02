#pragma once

#include "runner/workspace/check_out.hpp"

namespace pastor {

/// Names all that decides what `setup` makes of `commit`. `setup` is the plan for it, and null if
/// there is none: the checkout is then the same for every commit, as far as the cache cares.
std::string cache_key_of(NewWorkspace& workspace, const Plan& task, const Plan* setup,
                         const std::string& commit, const StringMap& login);

}  // namespace pastor
