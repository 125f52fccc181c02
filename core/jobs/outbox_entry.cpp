#include "core/jobs/outbox_entry.hpp"

#include "core/base/json.hpp"
#include "core/jobs/item_origin.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(OutboxEntry, id, kind, state, connector, hook, job, task, input, url, asked_by,
                   attempts, created_at, due_at, error, reviewed, forced, called_off)

bool OutboxEntry::is_for_any_forge() const {
    return connector == kForgeConnector &&
           (kind == OutboxKind::push || kind == OutboxKind::comment);
}

}  // namespace pastor
