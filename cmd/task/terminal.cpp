#include "cmd/attach/attachment.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

void shell(const Invocation& call) {
    if (!is_on_terminal()) {
        throw Error("no_terminal", "a shell needs a terminal");
    }
    const Json visit =
        call.head.call(task_request(call, "task.shell", chosen_task(call)), IfDown::start_head);
    if (visit["state"] == "failed") {
        require_done(visit);
    }
    attach(call, visit["id"].get<TaskId>());
}

}  // namespace

std::vector<Command> task_terminal_commands() {
    constexpr Option kTask{"ID", "The task, such as t-7"};
    return {{"attach",
             "Sit at a task's terminal; Ctrl-] leaves it running",
             "pastor task attach t-31",
             {kTask},
             [](const Invocation& call) { attach(call, chosen_task(call)); }},
            {"shell",
             "Open a shell in a task's workspace, under its isolation and rules",
             "pastor task shell t-31",
             {kTask},
             shell}};
}

}  // namespace pastor::cli
