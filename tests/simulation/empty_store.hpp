#pragma once

#include "core/store/store.hpp"

namespace pastor::simulation {

/// The one store of the simulation, with all that the last history left in it taken out. To migrate
/// a new one and compile its statements would take longer than most histories do.
Store& empty_store();

}  // namespace pastor::simulation
