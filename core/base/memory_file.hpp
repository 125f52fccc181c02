#pragma once

#include "core/base/files.hpp"

namespace pastor {

/// A file with no name that holds `bytes`, for a child to read from its start.
Fd file_in_memory(std::string_view bytes);

}  // namespace pastor
