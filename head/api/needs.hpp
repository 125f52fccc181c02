#pragma once

#include "core/api/attention.hpp"
#include "core/api/events.hpp"
#include "head/api/call.hpp"

// What waits for a person.
namespace pastor {

/// As things stand.
std::vector<api::NeedRow> present_needs(Call& call, int most_of_a_kind);

/// Nothing for an event that asks nothing of anyone. With `all`, a task that ends well does.
std::optional<api::NeedRow> need_in(const api::EventRow& event, bool all);

}  // namespace pastor
