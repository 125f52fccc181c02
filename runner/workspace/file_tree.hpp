#pragma once

#include <functional>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

// A task's files, which may be very many, and any of which may be a link. None is followed.
namespace pastor {

/// True of a broken link too.
bool is_present(const fs::path& path);

/// Whether it is a regular file with no link on the way, by which a task could pass off a file
/// that it cannot read as its own.
bool is_plain_file(const fs::path& path);

std::int64_t disk_bytes_of(const fs::path& folder);

/// Visits all that is not a folder, with its type.
void for_each_file(const fs::path& root,
                   const std::function<void(const fs::path&, fs::file_type)>& visit);

/// The folders at or below `root` that have an entry of this name. Those entries are not entered.
Strings folders_with(const fs::path& root, std::string_view name);

/// Also removes what a task has closed to its own user, as Go does with its modules.
void remove_tree(const fs::path& path);

}  // namespace pastor
