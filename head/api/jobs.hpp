#pragma once

#include "core/api/job.hpp"
#include "core/api/outbox.hpp"
#include "head/api/call.hpp"

// The lists that other operations show too.
namespace pastor::api {

std::vector<JobRow> job_list(Call& call, const JobList& request = {});
std::vector<OutboxRow> outbox_list(Call& call, const OutboxList& request = {});

}  // namespace pastor::api
