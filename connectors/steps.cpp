#include "connectors/steps.hpp"

#include <unistd.h>

#include "core/base/files.hpp"
#include "core/base/json.hpp"

namespace pastor::connectors {

void emit(const Json& line) { write_all(STDOUT_FILENO, json_line(line)); }

void warn(const std::string& message) {
    emit({{"type", "log"}, {"level", "warn"}, {"message", message}});
}

}  // namespace pastor::connectors
