#pragma once

#include "core/protocol/plan.hpp"

// Any variable of the config may hold a key, whatever its name, so none is written to disk unless
// it plainly does not.
namespace pastor {

constexpr const char* kHiddenValue = "[hidden]";

/// False only of a path or a few letters, under a name that does not suggest a secret.
bool could_be_a_key(std::string_view name, std::string_view value);

/// The plan as it may be stored. With `among`, only variables of those names are looked at.
Plan without_keys(Plan plan, const StringMap* among = nullptr);

}  // namespace pastor
