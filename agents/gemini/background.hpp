#pragma once

#include "core/base/files.hpp"

namespace pastor::gemini {

/// Whether a process of the round in `round_folder` knows itself by this id. Gemini tells of a
/// background command's start and never of its end, and in a sandbox its ids are not the keeper's.
bool is_running(const std::string& pid, const fs::path& round_folder);

}  // namespace pastor::gemini
