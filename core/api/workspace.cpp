#include "core/api/workspace.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(DiffPiece, text, cursor)
PASTOR_API(TaskDiff, id, stat, live, cursor)
PASTOR_API_EXTENDS(KeptWorkspace, WorkspaceRow, collected_again, foundation, bundle, repo)
PASTOR_API(TaskKeep, id, branch, here, pr, to, untracked, takes_bundle, pull)
PASTOR_API(TaskFollow, id, stop, rounds, delay, limits)
PASTOR_API(TaskKept, id, as, tip)
PASTOR_API(TaskNotKept, id, why, tip)
PASTOR_API(TaskDiscard, id)

}  // namespace pastor::api
