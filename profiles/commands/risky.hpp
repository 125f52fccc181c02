#pragma once

#include "core/policy/lists.hpp"

namespace pastor {

/// What must also be so for a command of the risky list to be risky.
enum class Condition { none, deletes_outside, drops_others_commits, is_no_stash_drop };

struct RiskyRule {
    Rule rule;
    Condition condition;
};

/// What every guarded task outside `full` mode needs a person's approval for.
const std::vector<RiskyRule>& risky_list();

}  // namespace pastor
