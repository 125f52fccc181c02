#pragma once

#include "tests/simulation/history.hpp"

namespace pastor::simulation {

/// Plays the history of one seed on the real outbox, with connectors that are models. Throws if it
/// breaks a promise.
void play_outbox(std::uint64_t seed, Tally& faults);

}  // namespace pastor::simulation
