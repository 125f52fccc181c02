#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/oversight.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kShownChars = 300;

std::string audit_line(const api::AuditRow& record) {
    const std::string command = clip(record.command.value_or(""), kShownChars);
    const std::string by = record.kind == "started" ? record.started_by : record.by.value_or("");
    Strings parts{record.at, task_name(record.task), record.machine.value_or(""),
                  fmt::format("{:9}", record.kind + (by.empty() ? "" : " by " + by)),
                  record.tool ? fmt::format("{}({})", *record.tool, command) : command};
    for (const auto& remark : {record.rule, record.reason}) {
        parts.push_back(remark ? fmt::format("[{}]", *remark) : "");
    }
    std::erase(parts, "");
    return printable_line(trim(join(parts, "  "))) + "\n";
}

void show_audit(const Invocation& call) {
    const auto task = call.value("--task");
    const api::AuditRead request{.task = task ? std::optional(task_id(*task)) : std::nullopt,
                                 .since = call.past_time("--since"),
                                 .follow = call.has("--follow")};
    const auto print_page = [&](const Received<api::AuditPage>& page) {
        for (std::size_t at = 0; at < page.records.size(); ++at) {
            if (call.json()) {
                print_json_line(page.json["records"][at]);
            } else {
                print(audit_line(page.records[at]));
            }
        }
    };
    call.head.call(request, request.follow ? IfDown::start_head : IfDown::read_store, print_page);
}

}  // namespace

Command audit_command() {
    return {"audit",
            "Show every tool call, program start, refusal and approval, oldest first",
            "pastor audit --task t-31 --since 12h",
            {{"--task ID", "Only this task's"},
             {"--since WHEN", "Only from then on: a duration ago, a date or a time"},
             {"-f,--follow", "Keep printing as more happens"},
             {"--json", "Print one JSON record to a line, with each command whole"}},
            show_audit};
}

}  // namespace pastor::cli
