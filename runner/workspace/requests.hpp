#pragma once

#include "core/base/files.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {

/// Does what the head or a keeper asks with a workspace, and writes each `WorkspaceReply` to
/// `output`. It closes that before it deletes files, unless it was asked to collect. Each action is
/// safe to repeat.
void serve_workspace_request(const fs::path& claims, const frame::WorkspaceRequest& order,
                             Fd output);

}  // namespace pastor
