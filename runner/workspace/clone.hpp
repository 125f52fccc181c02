#pragma once

#include "runner/workspace/record.hpp"
#include "runner/workspace/starting_point.hpp"

namespace pastor {

/// The text of the list of files that the user's git ignores everywhere. `folder` is that of the
/// workspace, which has their settings.
std::string users_ignore_list(const WorkspaceFolder& folder, const StringMap& environment);

/// Makes the git folder of a clone that has no files yet, on the record's branch at its base. By
/// hand, since `git clone` would take the source's path for its origin.
///
/// It fetches and commits as the user's own repo does. One for a sandbox gets only the settings
/// that can hold no secret.
void make_clone(const SourceRepo& source, const StartingPoint& start, const WorkspaceRecord& record,
                const StringMap& environment);

}  // namespace pastor
