#include "core/api/events.hpp"

#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"

namespace pastor::cli {
namespace {

std::string event_line(const api::EventRow& event) {
    Strings words{event.at, event.type.text};
    if (const auto& task = event.task) {
        words.insert(words.end(), {task_name(task->id), task->machine.value_or("-"),
                                   task->state.text, "job=" + task->job});
    } else if (const Json& machine = event.machine; !machine.is_null()) {
        words.insert(words.end(), {"-", text_at(machine, "name"), text_at(machine, "channel")});
    } else if (const auto detail = event.detail.get<api::PoolDetail>(); !detail.pool.empty()) {
        words.insert(words.end(), {detail.task ? task_name(*detail.task) : "-", detail.pool,
                                   detail.machine, detail.error.value_or("")});
    } else {
        words.insert(words.end(), {"-", "-", "-", "job=" + event.job.value_or(""),
                                   event.detail.get<api::ErrorDetail>().error.value_or("")});
    }
    return printable_line(join(words, "  ")) + "\n";
}

void show_events(const Invocation& call) {
    api::EventList request{.follow = call.has("--follow")};
    if (const auto task = call.value("--task")) {
        request.task = task_id(*task);
    }
    call.head.call(request, request.follow ? IfDown::start_head : IfDown::read_store,
                   [&](const api::EventPage& page) {
                       for (const Json& event : page.events) {
                           if (call.json()) {
                               print_json_line(event);
                           } else {
                               print(event_line(event.get<api::EventRow>()));
                           }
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
            show_events};
}

}  // namespace pastor::cli
