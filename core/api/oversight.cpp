#include "core/api/oversight.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API_EXTENDS(OpenApproval, ApprovalRow, task, machine, job, title)
PASTOR_API(AuditRow, seq, at, kind, task, round, machine, started_by, tool, command, folder, rule,
           request, by, reason)
PASTOR_API(AuditPage, records, cursor)
PASTOR_API(AuditRead, task, since, follow, cursor)

}  // namespace pastor::api
