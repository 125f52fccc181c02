#include "core/forge/poll.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_SET_FIELDS(Comment, id, kind, at, author, text, path, line, reply_to, is_from_issue)
PASTOR_JSON_FIELDS(CiFailure, name, log, fails_on_base, same_as)
PASTOR_JSON_FIELDS(PullCommits, change, merge)
PASTOR_JSON_FIELDS(PullReport, branch, base_branch, head, ref, is_draft, is_from_fork, is_pastors,
                   closes_issues, ci, failures, awaits_base, has_conflict, commits, no_commits)
PASTOR_JSON_FIELDS(ThreadReport, number, url, state, at, comments, pull, item)
PASTOR_JSON_FIELDS(WatchedThread, number, is_own_pull, looked_at, is_due, mention, seen, on,
                   is_asked, known_head, known_tip, may_merge)
PASTOR_JSON_FIELDS(PollCursor, updated, polled_at)
PASTOR_JSON_FIELDS(PollRequest, repo, cursor, threads, mention, listing)

}  // namespace pastor
