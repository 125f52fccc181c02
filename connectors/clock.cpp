#include "connectors/steps.hpp"
#include "core/base/json.hpp"

namespace pastor::connectors {

/// The key is the run's slot, so a run that is repeated after a crash makes no second task.
void clock_list(const Json& input) {
    const std::string slot = text_at(input, "slot");
    emit({{"type", "item"},
          {"key", slot},
          {"at", slot},
          {"title", text_at(input, "job") + " at " + slot}});
}

}  // namespace pastor::connectors
