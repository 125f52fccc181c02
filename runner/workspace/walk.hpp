#pragma once

#include <functional>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

// Walks over a task's files, which may be very many. No link is followed.
namespace pastor {

std::int64_t disk_bytes_of(const fs::path& folder);

/// Visits all that is not a folder, with its type.
void for_each_file(const fs::path& root,
                   const std::function<void(const fs::path&, fs::file_type)>& visit);

/// The folders at or below `root` that have an entry of this name. Those entries are not entered.
Strings folders_with(const fs::path& root, std::string_view name);

}  // namespace pastor
