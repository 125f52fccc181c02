#pragma once

#include "core/base/files.hpp"
#include "core/base/text.hpp"

// Walks over a task's files, which may be very many. No link is followed.
namespace pastor {

std::int64_t disk_bytes_of(const fs::path& folder);

/// The folders at or below `root` that have an entry of this name. Those entries are not entered.
Strings folders_with(const fs::path& root, std::string_view name);

}  // namespace pastor
