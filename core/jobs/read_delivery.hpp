#pragma once

#include "core/config/table.hpp"
#include "core/jobs/job.hpp"

// Parts of `read_job`.
namespace pastor {

/// Reads the keys of `[dispatch]` that say where a change goes, and what follows from there.
void read_delivery(Table& table, Job& job);

/// Reports a text that is no template. With `has_task`, it may use `task.id`.
std::optional<Template> read_template(Table& table, const std::string& key, bool has_task);

}  // namespace pastor
