#pragma once

#include "core/protocol/plan.hpp"

// Any variable of the config may hold a key, whatever its name, so none is written to disk unless
// it plainly does not.
namespace pastor {

constexpr const char* kHiddenValue = "[hidden]";

/// The plan as it may be stored. Only the variables that are among `configured` are looked at.
Plan without_keys(Plan plan, const StringMap& configured);

}  // namespace pastor
