#pragma once

#include "head/config/job_catalog.hpp"

namespace pastor {

/// Grades what a flock's config gives a task that asks for nothing, on the machine where that is
/// least, against the isolation and credential rules of the Agent Wranglers playbook. See
/// docs/playbook.md.
std::vector<Check> grade_flock(const Board& board, const JobCatalog& catalog, const Flock& flock);

}  // namespace pastor
