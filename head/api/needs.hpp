#pragma once

#include "core/api/attention.hpp"
#include "head/api/call.hpp"

// What waits for a person.
namespace pastor {

/// As things stand. A last row counts those of a kind that were left out.
std::vector<api::NeedRow> present_needs(Call& call, int most_of_a_kind);

}  // namespace pastor
