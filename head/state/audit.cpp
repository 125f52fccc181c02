#include "head/state/audit.hpp"

#include "core/base/json.hpp"
#include "core/base/overloaded.hpp"
#include "core/base/redact.hpp"

namespace pastor::audit {
namespace {

constexpr std::size_t kPromptChars = 16'000;

void add(Ledger& ledger, const Task& task, const std::string& kind, const Json& details, Time at) {
    Json record{{"at", format_time(at)},   {"kind", kind},
                {"task", task.id},         {"round", task.round.number},
                {"machine", task.machine}, {"started_by", task.started_by}};
    for (const char* key : {"tool", "command", "folder", "rule", "request", "by", "reason"}) {
        record[key] = text_at(details, key).empty() ? Json() : details[key];
    }
    ledger.add_audit(task.id, at, json_line(record));
}

Json details_of(const event::Asked& asked) {
    return {{"tool", asked.tool},
            {"command", asked.detail},
            {"folder", asked.folder},
            {"rule", asked.rule},
            {"request", asked.request}};
}

}  // namespace

void report(Ledger& ledger, const Task& task, const RoundEvent& event) {
    const Time now = ledger.now();
    const auto started = [&](const event::Started&) {
        const bool is_check = task.round.kind == RoundKind::check;
        const std::string prompt =
            is_check ? join(task.checks(), "\n")
                     : ledger.store().prompt(task.id, task.round.number, kPromptChars);
        add(ledger, task, "started",
            {{"tool", is_check ? "check" : task.setup->agent},
             {"command", Redactor()(prompt)},
             {"folder", task.request->repo}},
            now);
    };
    const auto did = [&](const event::Audited& batch) {
        for (const AuditRecord& done : batch.records) {
            // Its machine's clock is believed only as far as it could be true.
            add(ledger, task, name_of(done.kind), done,
                std::min(std::max(done.at, task.round.queued_at), now));
        }
    };
    const auto settled = [&](const event::Resolved& over) {
        for (const Approval& approval : task.approvals()) {
            if (approval.asked.request == over.request &&
                over.how != event::Resolved::How::answered) {
                add(ledger, task, name_of(over.how), details_of(approval.asked), now);
            }
        }
    };
    const auto ended = [&](const event::Ended&) {
        for (const Approval& approval : task.approvals()) {
            add(ledger, task, "withdrawn", details_of(approval.asked), now);
        }
    };
    std::visit(Overloaded{started, did, settled, ended,
                          [&](const event::Asked& asked) {
                              add(ledger, task, "asked", details_of(asked), now);
                          },
                          [](const auto&) {}},
               event);
}

void answer(Ledger& ledger, const Task& task, const event::Asked& asked, const order::Answer& given,
            const std::string& by) {
    Json details = details_of(asked);
    details.update({{"by", by}, {"reason", given.reason}});
    add(ledger, task, given.allow ? "approved" : "refused", details, ledger.now());
}

void referral(Ledger& ledger, const Task& task, const event::Asked& asked, const std::string& by,
              const std::string& reason) {
    Json details = details_of(asked);
    details.update({{"by", by}, {"reason", reason}});
    add(ledger, task, "referred", details, ledger.now());
}

void seen_by_head(Ledger& ledger, const Task& task, const AuditRecord& record) {
    Json details = record;
    details["by"] = "head";
    add(ledger, task, name_of(record.kind), details, ledger.now());
}

void action(Ledger& ledger, const Task& task, const char* kind, const std::string& by) {
    add(ledger, task, kind, {{"by", by}}, ledger.now());
}

}  // namespace pastor::audit
