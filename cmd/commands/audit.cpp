#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kShownChars = 300;

std::optional<Time> since_of(const Invocation& call) {
    const auto text = call.value("--since");
    if (!text) {
        return std::nullopt;
    }
    if (const auto ago = parse_duration(*text)) {
        return current_time() - *ago;
    }
    const auto time = parse_time(contains(*text, 'T') ? *text : *text + "T00:00:00Z");
    return time ? time
                : throw UsageError(
                      "--since takes a duration such as 12h, a date in UTC such as "
                      "2026-03-01, or a time such as 2026-03-01T08:00:00+01:00");
}

std::string line_of(const Json& record) {
    const std::string tool = text_of(record, "tool");
    const std::string command = clip(text_of(record, "command"), kShownChars);
    const std::string by = text_of(record, record["kind"] == "started" ? "started_by" : "by");
    Strings parts{text_of(record, "at"), task_name(record.at("task").get<TaskId>()),
                  text_of(record, "machine"),
                  fmt::format("{:9}", text_of(record, "kind") + (by.empty() ? "" : " by " + by)),
                  tool.empty() ? command : fmt::format("{}({})", tool, command)};
    for (const char* key : {"rule", "reason"}) {
        parts.push_back(record[key].is_null() ? "" : fmt::format("[{}]", text_of(record, key)));
    }
    std::erase(parts, "");
    return printable_line(trim(join(parts, "  "))) + "\n";
}

void show(const Invocation& call) {
    const auto task = call.value("--task");
    const bool follow = call.has("--follow");
    call.head.call({{"op", "audit"},
                    {"task", task ? Json(task_id(*task)) : Json()},
                    {"since", since_of(call)},
                    {"follow", follow}},
                   follow ? IfDown::start_head : IfDown::read_store, [&](const Json& page) {
                       for (const Json& record : page["records"]) {
                           call.json() ? print_json_line(record) : print(line_of(record));
                       }
                   });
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
            show};
}

}  // namespace pastor::cli
