#pragma once

#include "core/protocol/frames.hpp"
#include "runner/workspace/view.hpp"

// The two ways by which a collected change leaves its workspace. Both are safe to repeat.
namespace pastor {

/// Makes it a branch of the user's repo, with its LFS objects and its submodules' commits. Returns
/// the branch, which is `name` or, with `may_rename`, the next one that is free.
std::string make_branch(const View& view, const std::string& name, bool may_rename);

/// The same once the workspace is gone, from the order's bundle. `scratch` is a folder to work in.
std::string make_branch_again(const fs::path& scratch, const frame::WorkspaceRequest& order,
                              const StringMap& environment);

/// Writes the folder's bundle, with its LFS objects under `kLfsRef`.
void make_bundle(const View& view);

}  // namespace pastor
