#include "core/api/dashboard.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(TimelineRow, id, title, state, machine, holds_slot, created_at, started_at, finished_at)
PASTOR_API(DashboardInbox, total, outcomes)
PASTOR_API(Dashboard, now, counts, tasks, task_total, sandboxes, inbox, today, needs, approvals,
           machines, jobs, outbox)
PASTOR_API(Revision, revision)
PASTOR_API(DashboardChanges, timeout)

}  // namespace pastor::api
