#pragma once

#include "cmd/cli/output.hpp"
#include "core/api/task_row.hpp"

namespace pastor::cli {

/// Such as "#12 open, CI failed".
std::string pull_cell(const api::TaskRow& task);

void add_pull(Fields& fields, const api::PullRow& pull);

}  // namespace pastor::cli
