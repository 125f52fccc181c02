#pragma once

#include "runner/workspace/record.hpp"

// Whether a task has worked on what its set-up made, which no snapshot holds.
namespace pastor {

/// For one of the record's `made_paths`.
bool has_changed_since_setup(const WorkspaceRecord& record, const std::string& path);

/// For a nested repo, such as a dependency that the set-up cloned.
bool is_repo_unchanged_since_setup(const WorkspaceRecord& record, const fs::path& repo);

}  // namespace pastor
