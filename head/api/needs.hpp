#pragma once

#include "core/base/json_fwd.hpp"
#include "head/api/call.hpp"

// What waits for a person. Each need has a `kind`, a `subject`, a `text` and the `task` if it has
// one; `next` is the command that deals with it.
namespace pastor {

/// As things stand. A need of the kind "more" stands for the `count` that a limit left out.
Json present_needs(Call& call, int most_of_a_kind);

/// Null for an event that asks nothing of anyone. With `all`, a task that ends well does.
Json need_in(const Json& event, bool all);

}  // namespace pastor
