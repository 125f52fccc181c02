#pragma once

#include "runner/workspace/record.hpp"

// Git and package managers sync few of their files, so a power cut could leave a workspace whose
// record is whole and whose files are empty. A new one is synced while its agent starts, and is
// marked until then.
namespace pastor {

/// Waits until all that was written to the file systems of these folders is on disk.
void sync_file_systems(const std::vector<fs::path>& folders);

/// Before the record says that it is checked out.
void mark_unsynced(const WorkspaceFolder& folder);

/// Syncs the checkout, the record's folder and the user's repo, and removes the mark.
void sync_workspace(const WorkspaceFolder& folder, const WorkspaceRecord& record);

/// The same on a thread of its own, if it has the mark.
void sync_new_workspace_soon(const WorkspaceFolder& folder, const WorkspaceRecord& record);

/// Whether the machine went down before the workspace had first been synced.
bool never_reached_disk(const WorkspaceFolder& folder);

}  // namespace pastor
