#include "core/forge/push.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(LinkedIssue, repo, number, url)
PASTOR_JSON_FIELDS(CommitStatus, context, passed, description)
PASTOR_JSON_FIELDS(ParentPull, branch, commit)
PASTOR_JSON_FIELDS(PullDetails, proof, status, issue, parent, built_on, side_branch)
PASTOR_JSON_FIELDS(PushedPull, number, url, branch, base_branch, is_draft, is_open, is_new,
                   set_aside, warnings)

PASTOR_JSON_FIELDS(TokenDuties, repo, lists, comments, pushes, opens_pulls, reads_ci)

}  // namespace pastor
