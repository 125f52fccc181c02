#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// Where the plan's `no_touch` paths are for this round, with no links in them. A path in the repo
/// also stands for the same one in the task's own checkout.
///
/// Nothing can be mounted on what is not there. So a missing path gets an empty folder in a
/// checkout of the task's own; anywhere else that the task could make it, this throws an `Error`
/// with the code `lacking`.
Strings no_touch_paths(const Plan& plan, const RoundContext& context);

}  // namespace pastor
