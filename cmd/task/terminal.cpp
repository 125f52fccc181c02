#include "core/api/terminal.hpp"

#include "cmd/attach/attach.hpp"
#include "cmd/cli/arguments.hpp"
#include "cmd/cli/waiting.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/random.hpp"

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

void take_over(const Invocation& call) {
    if (!is_on_terminal()) {
        throw Error("no_terminal",
                    "taking a task over needs a terminal; use `pastor task send --now`");
    }
    const auto task = call.head.call(api::TaskTakeOver{chosen_task(call)});
    if (task.finished_at) {
        return require_done(task);
    }
    attach(call, task.id);
}

void exec(const Invocation& call) {
    const TaskId id =
        call.head.call(api::TaskExec{chosen_task(call), call.values("COMMAND"), random_hex(32)}).id;
    const auto ended = await_task(call, {.id = id, .output = true, .brief = true});
    if (ended.state == State::failed && ended.started_at && ended.exit_code.value_or(0) != 0) {
        throw Exit{*ended.exit_code};
    }
    require_done(ended);
}

}  // namespace

std::vector<Command> task_terminal_commands() {
    constexpr Option kJoined{"ID", "The task, such as t-7"};
    return {{"attach",
             "Sit at a task's terminal; Ctrl-] leaves it running",
             "pastor task attach t-31",
             {kJoined},
             [](const Invocation& call) { attach(call, chosen_task(call)); }},
            {"shell",
             "Open a shell in a task's workspace, under its isolation and rules",
             "pastor task shell t-31",
             {kJoined},
             shell},
            {"exec",
             "Run one command on a task's change, in a fresh workspace, and exit as it does",
             "pastor task exec t-31 -- npm test",
             {kJoined,
              {"COMMAND...", "A program and its arguments, after --; or one script in quotes"}},
             exec},
            {"takeover",
             "Go on with a headless task's conversation in the agent's own interface",
             "pastor task takeover t-31",
             {kJoined},
             take_over}};
}

}  // namespace pastor::cli
