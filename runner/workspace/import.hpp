#pragma once

#include "runner/workspace/git.hpp"
#include "runner/workspace/record.hpp"
#include "runner/workspace/source.hpp"

// Bringing a task's collected change into another repository of pastor's own.
namespace pastor {

/// The record of the workspace that has the change on this machine, if there is one.
std::optional<WorkspaceRecord> local_record_of(const fs::path& claims, const Change& change);

/// The repo that such a workspace was made from, as it was then. Nothing is fetched.
SourceRepo source_of(const WorkspaceFolder& folder, const WorkspaceRecord& record,
                     const StringMap& environment);

/// Into the repository of `folder`, which `record` is of: from its task's own if that is on this
/// machine, else from the head.
void import_change(const WorkspaceFolder& folder, const WorkspaceRecord& record, const Plan& plan,
                   const StringMap& environment);

/// Fetches the commit that the change builds on from `remote`, unless `own` has it.
void require_foundation(const fs::path& own, const std::string& remote, const Change& change,
                        const StringMap& environment);

/// Stores the objects of a bundle, each of which is checked, since another machine made it. Returns
/// the commit of each of its refs.
StringMap take_bundle(const Git& into, std::string_view bundle);

/// Hands each Git LFS object of a bundle that `from` has taken to `git lfs` on `into`.
void take_lfs_objects(const Git& from, const StringMap& refs, const Git& into);

}  // namespace pastor
