#pragma once

#include "core/tasks/setup.hpp"

namespace pastor::claude {

/// Throws unless every one of the user's arguments leaves the task's restrictions standing.
void vet_arguments(const Setup& setup);

bool chooses_permission_mode(const Strings& arguments);

}  // namespace pastor::claude
