#pragma once

#include "runner/round/folders.hpp"

namespace pastor {

/// The runner's role that `start_services` is.
constexpr const char* kServicesRole = "services";

/// What the keeper leaves in the round's folder for that role.
struct ServiceOrder {
    std::map<std::string, Service> services;
    /// As `AgentNeeds::restored_for_commands`.
    StringMap restored;
};
PASTOR_JSON(ServiceOrder);

/// Inside the round's walls: starts the services, and becomes `argv` once all are ready. A process
/// stays behind that sends their output to the keeper, and tells it of any that fails.
[[noreturn]] void start_services(const RoundFolder& folder, const Strings& argv);

}  // namespace pastor
