#include <unistd.h>

#include "connectors/steps.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"

namespace pastor::connectors {

void emit(const Json& line) { write_all(STDOUT_FILENO, json_line(line)); }

void warn(const std::string& message) {
    emit({{"type", "log"}, {"level", "warn"}, {"message", message}});
}

/// The key is the run's slot, so a run that is repeated after a crash makes no second task.
void clock_list(const Json& input) {
    const std::string slot = text_at(input, "slot");
    emit({{"type", "item"},
          {"key", slot},
          {"at", slot},
          {"title", text_at(input, "job") + " at " + slot}});
}

}  // namespace pastor::connectors
