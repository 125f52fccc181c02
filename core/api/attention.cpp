#include "core/api/attention.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(NeedRow, kind, subject, text, next, task, count, at, title, repo, last_output)
PASTOR_API(NeedPage, needs, cursor)
PASTOR_API(Watch, now, all, cursor)
PASTOR_API(OutcomeRow, id, state, title, job, machine, error, summary, diffstat, workspace, usage,
           links, finished_at, finished_secs_ago, repo, agent, model, duration_secs, verified,
           checks_outdated, checks, proof, review)
PASTOR_API(TaskCompare, ranges)
PASTOR_API(InboxPage, total, troubled, outcomes)
PASTOR_API(InboxList, limit, before, troubled)
PASTOR_API(Dismissed, dismissed, more)
PASTOR_API(InboxDismiss, ids, state)

}  // namespace pastor::api
