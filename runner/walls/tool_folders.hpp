#pragma once

#include "core/base/files.hpp"
#include "core/base/text.hpp"

// Where package managers and build tools write, for a task whose writes are limited.
namespace pastor {

/// The shared temp folders, the usual devices, and each tool's caches. None holds settings or a
/// folder of the PATH. Landlock grants only what exists, so this makes those of each tool that the
/// machine has or the repo uses.
Strings tool_folders(const StringMap& environment, const fs::path& workdir);

/// Sets variables for the tools that would write among the user's programs, so that they use a
/// folder which only tasks do. A tool whose own folder is in the config's `writable` is left alone.
void redirect_tools(StringMap& environment, const fs::path& workdir, const Strings& writable);

}  // namespace pastor
