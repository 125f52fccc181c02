#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace pastor::simulation {

/// How often each kind of fault struck.
using Tally = std::map<std::string, std::int64_t>;

/// What the user asks for.
enum class Workload { commands, chains };

/// Plays the history of one seed on the real ledger, router, store and frames. Throws if it breaks
/// a promise.
void play(std::uint64_t seed, Workload workload, Tally& faults);

}  // namespace pastor::simulation
