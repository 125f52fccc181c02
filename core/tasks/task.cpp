#include "core/tasks/task.hpp"

#include "core/base/json.hpp"

namespace pastor {

// These names are the stored format: add to them, but never rename one.
PASTOR_JSON_FIELDS(Approval, asked, answer)
PASTOR_JSON_FIELDS(FanOut, first, last)
PASTOR_JSON_FIELDS(Round, number, launch, queued_at, placed, instance, endpoint, seq, bytes,
                   delivered, approvals, walls, passed_over)
PASTOR_JSON_FIELDS(Task, id, job, request, title, description, started_by, retry_of, fan_out, flock,
                   priority, priority_from, standing_denies, standing_asks, setup, state, block,
                   error, machine, round, last_round, conversation, workspace, summary, usage,
                   exit_code, seen, created_at, updated_at, started_at, finished_at)

}  // namespace pastor
