#include "core/config/problem.hpp"

#include "core/base/json.hpp"

namespace pastor {

template <>
constexpr const char* kJsonKey<&Problem::fix> = "mend";

PASTOR_JSON_FIELDS(Problem, severity, file, line, key, message, fix)

std::string to_string(const Problem& problem) {
    return fmt::format("{}:{}: {}: {}{}{}; {}", problem.file, problem.line,
                       name_of(problem.severity), problem.key, problem.key.empty() ? "" : ": ",
                       problem.message, problem.fix);
}

const Problem* first_error(const Problems& problems) {
    for (const auto& problem : problems) {
        if (problem.severity == Severity::error) {
            return &problem;
        }
    }
    return nullptr;
}

void throw_first_error(const Problems& problems) {
    if (const Problem* error = first_error(problems)) {
        throw Error("config_error", "{}", to_string(*error));
    }
}

}  // namespace pastor
