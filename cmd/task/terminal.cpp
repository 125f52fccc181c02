#include "core/api/terminal.hpp"

#include "cmd/attach/attachment.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"

namespace pastor::cli {
namespace {

void shell(const Invocation& call) {
    if (!is_on_terminal()) {
        throw Error("no_terminal", "a shell needs a terminal");
    }
    const auto opened = call.head.call(api::TaskShell{chosen_task(call)});
    if (opened.state == State::failed) {
        require_done(opened);
    }
    attach(call, opened.id);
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
