#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

std::string level_of(const Json& entry) {
    const std::string from = text_of(entry, "aged_from");
    return text_of(entry, "priority") + (from.empty() ? "" : " (was " + from + ")");
}

void show(const Invocation& call) {
    const Json queue = call.head.call({{"op", "queue"},
                                       {"brief", !call.json()},
                                       {"flock", call.value("--flock")},
                                       {"machine", call.value("--machine")}},
                                      IfDown::start_head);
    if (call.json()) {
        return print_json(queue);
    }
    print_table({{"POS", "pos"},
                 {"TASK", name_of_task},
                 {"LEVEL", level_of},
                 {"WHERE", "where"},
                 {"FROM", "from"},
                 {"WAITED", [](const Json& entry) { return age_of(entry, "waited_secs"); }},
                 {"WHY NOT YET", "why"}},
                queue);
}

}  // namespace

Command queue_command() {
    return {"queue",
            "Show the waiting tasks in order, and why each one waits",
            "pastor queue --flock sandbox",
            {{"--flock NAME", "Only this flock's"},
             {"--machine NAME", "Only those that could run here"},
             kJson},
            show};
}

}  // namespace pastor::cli
