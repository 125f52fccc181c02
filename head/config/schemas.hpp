#pragma once

#include "core/base/json_fwd.hpp"

namespace pastor {

/// The JSON Schema of each config file: "pastor", "flock", "job", "connector" and "client".
Json config_schemas();

}  // namespace pastor
