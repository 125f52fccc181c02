#include "head/api/operation.hpp"
#include "head/views/fleet.hpp"

namespace pastor::api {
namespace {

ApprovalList::Reply approval_list(Call& call, const ApprovalList& /*request*/) {
    return approvals_view(call.ledger.board());
}

LongAnswer<AuditRead> audit_read(Call& call, const AuditRead& request) {
    return [&store = call.ledger.store(), request,
            cursor = request.cursor](bool) mutable -> Next<AuditRead> {
        std::vector<AuditRow> records;
        for (const Entry& entry :
             store.audit_after(cursor, request.task, request.since.value_or(Time{}), kPage)) {
            records.emplace_back(parse_json(entry.text).get<AuditRow>()).seq = cursor =
                entry.cursor;
        }
        if (!records.empty()) {
            return AuditPage{std::move(records), cursor};
        }
        if (request.follow) {
            return std::nullopt;
        }
        return Nothing{};
    };
}

}  // namespace

Operations oversight_operations() {
    return {
        operation(approval_list, Effect::reads),
        operation(audit_read, Effect::reads),
    };
}

}  // namespace pastor::api
