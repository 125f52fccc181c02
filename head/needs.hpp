#pragma once

#include "core/base/json_fwd.hpp"
#include "head/api/call.hpp"

// What waits for a person. Each need has a `kind`, a `subject`, a `text` and the `task` if it has
// one; `next` is the command that deals with it.
namespace pastor {

/// As things stand. Of finished tasks, only the latest.
Json present_needs(Call& call);

/// Null for an event that asks nothing of anyone. With `all`, a task that ends well does.
Json need_in(const Json& event, bool all);

}  // namespace pastor
