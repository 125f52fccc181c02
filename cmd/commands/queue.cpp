#include "core/api/queue.hpp"

#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"

namespace pastor::cli {
namespace {

void show(const Invocation& call) {
    const auto queue = call.head.call(api::QueueList{
        .flock = call.value("--flock"), .machine = call.value("--machine"), .brief = !call.json()});
    if (call.json()) {
        return print_json(queue);
    }
    Table table{"POS", "TASK", "LEVEL", "WHERE", "FROM", "WAITED", "WHY NOT YET"};
    for (const api::QueueRow& row : queue) {
        const std::string aged = row.aged_from ? " (was " + row.aged_from->text + ")" : "";
        table.add({row.pos, task_name(row.id), row.priority.text + aged, row.where, row.from,
                   format_age(row.waited_secs), row.why});
    }
    table.print();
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
