#pragma once

#include "tests/simulation/model_repo.hpp"

namespace pastor::simulation {

/// A writer or a stranger does one thing to the issue, the latest pull request or the base.
void someone_acts(Dice& dice, ModelRepo& repo);

/// Labels the issue, or leaves it to a mention, or opens a pull request of their own instead.
void someone_begins(Dice& dice, ModelRepo& repo);

}  // namespace pastor::simulation
