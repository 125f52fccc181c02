#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

std::string line_of(const Json& event) {
    Strings words{text_of(event, "at"), text_of(event, "type")};
    if (const Json& task = event["task"]; !task.is_null()) {
        const std::string machine = text_of(task, "machine");
        words.insert(words.end(), {task_name(count_at(task, "id")), machine.empty() ? "-" : machine,
                                   text_of(task, "state"), "job=" + text_of(task, "job")});
    } else if (const Json& machine = event["machine"]; !machine.is_null()) {
        words.insert(words.end(), {"-", text_of(machine, "name"), text_of(machine, "channel")});
    } else if (const Json& detail = member(event, "detail"); detail.contains("pool")) {
        words.insert(
            words.end(),
            {detail["task"].is_null() ? "-" : task_name(count_at(detail, "task")),
             text_of(detail, "pool"), text_of(detail, "machine"), text_of(detail, "error")});
    } else {
        words.insert(words.end(), {"-", "-", "-", "job=" + text_of(event, "job"),
                                   text_of(member(event, "detail"), "error")});
    }
    return printable_line(join(words, "  ")) + "\n";
}

void show(const Invocation& call) {
    const auto task = call.value("--task");
    const bool follow = call.has("--follow");
    call.head.call(
        {{"op", "events"}, {"task", task ? Json(task_id(*task)) : Json()}, {"follow", follow}},
        follow ? IfDown::start_head : IfDown::read_store, [&](const Json& page) {
            for (const Json& event : page["events"]) {
                call.json() ? print_json_line(event) : print(line_of(event));
            }
        });
}

}  // namespace

Command events_command() {
    return {"events",
            "Show what has happened, oldest first",
            "pastor events --task t-31 --follow",
            {{"--task ID", "Only this task's"},
             {"-f,--follow", "Keep printing as more happens"},
             {"--json", "Print one JSON record to a line"}},
            show};
}

}  // namespace pastor::cli
