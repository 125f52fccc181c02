#pragma once

#include "runner/workspace/record.hpp"
#include "runner/workspace/settings.hpp"

namespace pastor {

/// The user's clean and smudge filters, as pastor runs them on a workspace's files. Each starts in
/// the user's own repo, so that a script or a module that it names is never the task's.
GitSettings filters_for(const WorkspaceRecord& record, const GitSettings& users);

/// The names of those that are left out for a sandbox, since decoding could show it a secret.
Strings withheld_filters(const WorkspaceRecord& record, const GitSettings& users);

}  // namespace pastor
