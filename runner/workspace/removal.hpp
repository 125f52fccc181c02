#pragma once

#include "runner/workspace/git.hpp"
#include "runner/workspace/record.hpp"

namespace pastor {

/// Takes out of the user's repo what pastor made there for a worktree: its git folder, and its
/// branch if that has nothing but what was collected. Returns a sentence for what it leaves.
Strings unregister_worktree(const WorkspaceFolder& folder, const StringMap& environment);

/// Does that, and removes the checkout and all that goes with it, but for the record and the
/// conversation.
void remove_workspace(const WorkspaceFolder& folder, const StringMap& environment);

/// Removes the workspace that was made for that round alone, if it had one.
void remove_scratch_workspace(const fs::path& claims, const std::string& launch);

/// Whether the record's git folder is still that of its checkout. Git gives the name of a
/// worktree that was removed to the next one.
bool has_its_git_folder(const WorkspaceRecord& record);

bool is_checked_out(const Git& repo, const std::string& branch);

}  // namespace pastor
