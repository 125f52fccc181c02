#pragma once

#include "head/state/ledger.hpp"
#include "tests/simulation/model_repo.hpp"

namespace pastor::simulation {

/// For whoever has to explain a broken promise: what happened on the forge and in the head, a line
/// for each, in the order of time. The head's records of workspaces and threads come last.
std::string story_of(const ModelRepo& repo, Ledger& ledger);

}  // namespace pastor::simulation
