#pragma once

#include "core/api/job.hpp"

namespace pastor::cli {

/// The table of `job list`, which `status` shows too.
void print_jobs(const std::vector<api::JobRow>& jobs, bool wide);

/// Its last result, with any error.
std::string job_result_of(const api::JobRow& job);

/// What runs did, and each item that they held back.
void print_runs(const std::vector<RunReport>& runs);

/// Throws `connector_failed` or the like if one of them did not succeed.
void require_runs_succeeded(const std::vector<RunReport>& runs);

}  // namespace pastor::cli
