#pragma once

#include "runner/prepare/cache.hpp"
#include "runner/workspace/check_out.hpp"

namespace pastor {

/// Makes a prepared copy of a scratch clone whose set-up has ended, and whose index from before
/// that is in the folder already. It writes no manifest.
///
/// The set-up is not trusted, so no git runs on the clone's own git folder. Tracked files are put
/// back as they were, and a file that holds one of the `secrets` is left out.
PreparedManifest store_prepared(NewWorkspace& workspace, const WorkspaceRecord& scratch,
                                const StringMap& secrets, const PreparedCopy& into);

/// Copies what is in the one folder to the other, sharing blocks where the file system can.
void copy_contents(const fs::path& from, const fs::path& to);

/// The files that a change adds in the place of what the set-up made, such as in node_modules.
Strings files_over_prepared(NewWorkspace& workspace, const PreparedCopy& prepared,
                            const Change& change);

}  // namespace pastor
