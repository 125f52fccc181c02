#pragma once

#include "cmd/cli/output.hpp"

namespace pastor::cli {

/// What `task describe` and a dry run show a person.
void print_description(const Json& task, bool all_summaries);

}  // namespace pastor::cli
