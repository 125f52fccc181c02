#pragma once

#include "runner/round/journal.hpp"
#include "runner/round/launch.hpp"

// A pool's machine does not last, so an agent's conversation travels to the next one by way of the
// head. It goes as a git bundle, which is small, and which git unpacks without leaving its folder.
namespace pastor {

/// Once every process of the round is gone.
void save_conversation(const Plan& plan, const RoundFolder& round, const Launch& launch,
                       Journal& journal);

void restore_conversation(const Plan& plan, const RoundFolder& round, const Launch& launch);

}  // namespace pastor
