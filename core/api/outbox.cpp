#include "core/api/outbox.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(OutboxRow, id, kind, state, connector, job, task, to, body, attempts, error, created_at,
           age_secs, next_attempt_at, sending, called_off)
PASTOR_API(OutboxList, all)
PASTOR_API(OutboxShow, id)
PASTOR_API(OutboxSend, id)
PASTOR_API(OutboxDrop, id)
PASTOR_API(NotifyTest, name)

}  // namespace pastor::api
