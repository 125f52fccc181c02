#include "core/api/status.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(UnreadCounts, total, troubled)
PASTOR_API(ForwardingRow, target, behind, error)
PASTOR_API(StatusReport, head, config, machines, tasks, inbox, jobs, outbox, audit, accounts,
           sandboxes)

}  // namespace pastor::api
