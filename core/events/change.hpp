#pragma once

#include "core/base/json_fwd.hpp"

// The difference between two JSON objects. It is a merge patch but for null, which is a value in an
// event's record: the keys to remove are listed under "-".
namespace pastor {

Json change_between(const Json& before, const Json& after);

void apply_change(Json& object, const Json& change);

}  // namespace pastor
