#pragma once

#include "tests/simulation/history.hpp"

namespace pastor::simulation {

/// Plays the history of one issue and its pull request on the real head and the real poll, with a
/// forge and a machine that are models. Throws if it breaks a promise.
void play_following(std::uint64_t seed, Tally& faults);

}  // namespace pastor::simulation
