#pragma once

#include "core/api/task_queries.hpp"

// What `task describe` and a dry run show a person.
namespace pastor::cli {

/// The outcome and what to do next, then the rounds and the prompt, then the settings and the plan.
std::string description_text(const api::TaskDescription& task, bool all_summaries);
std::string description_text(const api::OwnDescription& task);
std::string dry_run_text(const api::TaskPlan& task);

}  // namespace pastor::cli
