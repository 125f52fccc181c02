#pragma once

#include "cmd/cli/output.hpp"
#include "core/api/task_queries.hpp"

namespace pastor::cli {

/// Each setting with its origin, then the command and what enforces each restriction.
void add_settings_and_plan(Fields& fields, const api::TaskPlan& task);

}  // namespace pastor::cli
