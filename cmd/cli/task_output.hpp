#pragma once

#include "cmd/cli/command.hpp"
#include "cmd/cli/output.hpp"
#include "core/api/task_queries.hpp"
#include "core/api/waiting.hpp"

namespace pastor::cli {

using TaskRows = std::vector<api::TaskRow>;

/// A table, or the array with `--json`.
void print_tasks(const Invocation& call, const Received<TaskRows>& tasks);

/// A row, or the object with `--json`.
void print_task(const Invocation& call, const Received<api::TaskRow>& task);

using Results = std::vector<api::ResultRow>;

void print_results(const Results& results);

/// What a sandbox uses, against its limits.
std::string resources_line(const api::ResourcesRow& resources);

/// All that a person needs to judge a request for approval.
void add_request(Fields& fields, const api::ApprovalRow& request);

/// "$0.0420", with the tokens that this leaves out because their price is not known.
std::string cost_of(const Usage& used);

}  // namespace pastor::cli
