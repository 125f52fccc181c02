#include "agents/enforcement/verdict.hpp"
#include "head/api/operation.hpp"
#include "head/state/submission.hpp"

namespace pastor::api {
namespace {}  // namespace

Json approvals(Call& call) {
    Json rows = Json::array();
    for (const auto& [id, task] : call.ledger.board().live) {
        for (const Approval& approval : task.approvals()) {
            if (approval.awaits_person() && !task.finished()) {
                rows.emplace_back(approval_view(approval.asked))
                    .update({{"task", id},
                             {"machine", task.machine},
                             {"job", task.job},
                             {"title", task.title}});
            }
        }
    }
    return rows;
}

Json audit_trail(Call& call) {
    const Time since = call.optional<Time>("since").value_or(Time{});
    call.feed = [&store = call.ledger.store(), task = call.optional<TaskId>("task"), since,
                 follow = call.flag("follow"),
                 cursor = call.optional<std::int64_t>("cursor").value_or(0)](bool) mutable {
        Json records = Json::array();
        for (const Entry& entry : store.audit_after(cursor, task, since, kPage)) {
            records.emplace_back(parse_json(entry.text))["seq"] = cursor = entry.cursor;
        }
        if (!records.empty()) {
            return std::optional(Json{{"records", records}, {"cursor", cursor}});
        }
        return follow ? std::nullopt : std::optional(Json{{"ok", nullptr}});
    };
    return {};
}

Json policy_test(Call& call) {
    call.config.require_usable(call.warnings);
    const Task task =
        actions::draft(call.ledger.board(), {call.required<Request>("request"), "-", {}});
    const Ruling ruling = verdict_on(call.required<std::string>("command"), *task.setup,
                                     task.request.repo.value_or("~/pastor-tasks"));
    return {{"decision", ruling.decision},    {"rule", ruling.rule},
            {"notes", ruling.notes},          {"flock", task.flock},
            {"profile", task.setup->profile}, {"agent", task.setup->agent}};
}

Operations oversight_operations() {
    return {
        {"approvals", approvals, Effect::reads},
        {"audit", audit_trail, Effect::reads},
        {"policy.test", policy_test, Effect::reads},
    };
}

}  // namespace pastor::api
