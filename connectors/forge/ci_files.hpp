#pragma once

#include <string_view>

namespace pastor::connectors {

/// Whether a path in a repository is where a well-known CI service looks for what to run.
bool is_ci_file(std::string_view path);

}  // namespace pastor::connectors
