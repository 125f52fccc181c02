#pragma once

#include <string>
#include <vector>

#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"

namespace pastor {

enum class Severity { error, warning };
constexpr auto names(Severity) { return std::array{"error", "warning"}; }

/// Something wrong in a config file, and how to fix it.
struct Problem {
    Severity severity = Severity::error;
    std::string file;
    int line = 1;
    std::string key;
    std::string message;
    std::string fix;
};
PASTOR_JSON(Problem);
using Problems = std::vector<Problem>;

/// `FILE:LINE: error: KEY: MESSAGE; FIX`, as editors expect it.
std::string to_string(const Problem& problem);

const Problem* first_error(const Problems& problems);
void throw_first_error(const Problems& problems);

}  // namespace pastor
