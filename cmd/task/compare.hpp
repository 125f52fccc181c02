#pragma once

#include "cmd/cli/command.hpp"
#include "core/api/attention.hpp"

namespace pastor::cli {

/// A table, or the array with `--json`.
void print_comparison(const Invocation& call, const Received<api::TaskCompare::Reply>& outcomes);

Command task_compare_command();

}  // namespace pastor::cli
