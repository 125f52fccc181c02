#pragma once

#include "core/base/files.hpp"
#include "core/base/time.hpp"

namespace pastor::connectors {

/// A folder in the connector's state folder, less the files that were last written over `age` ago.
fs::path expiring_folder(const char* name, Seconds age);

}  // namespace pastor::connectors
