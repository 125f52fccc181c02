#pragma once

#include "core/jobs/connector.hpp"
#include "core/jobs/job.hpp"

// What the simulated user has written.
namespace pastor::simulation {

constexpr int kPoolMax = 2;

/// The first is also the last. The others change caps, members and denies, and lose a machine.
const std::vector<Config>& configs();

const Connector& clock_connector();
const Job& job();

}  // namespace pastor::simulation
