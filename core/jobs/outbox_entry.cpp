#include "core/jobs/outbox_entry.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(OutboxEntry, id, kind, state, connector, hook, job, task, input, url, asked_by,
                   attempts, created_at, due_at, error, reviewed, forced)

}  // namespace pastor
