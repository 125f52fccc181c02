#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_description.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/cli/waiting.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/task_files.hpp"

namespace pastor::cli {
namespace {

void describe_task(const Invocation& call) {
    const auto task = call.head.call(api::TaskDescribe{chosen_task(call)}, IfDown::read_store);
    if (call.json()) {
        print_json(task);
    } else if (task.json.contains("spec")) {
        print(description_text(task, call.has("--all-summaries")));
    } else {
        print(description_text(Received<api::OwnDescription>(task.json)));
    }
}

void read_service(const Invocation& call, const api::TaskServiceLog& request) {
    const auto rest =
        call.head.call(request, request.follow ? IfDown::start_head : IfDown::read_store,
                       [](const api::ServiceLog& more) { print(more.text); });
    if (call.json()) {
        return print_json(rest);
    }
    print(rest.text);
}

void read_task(const Invocation& call) {
    const TaskId id = chosen_task(call);
    const std::size_t lines = call.count("--lines").value_or(api::kDefaultLines);
    if (call.has("--follow") && call.json()) {
        throw UsageError("--follow prints text, so it cannot go with --json");
    }
    if (const auto service = call.value("--service")) {
        return read_service(
            call, {.id = id, .service = *service, .lines = lines, .follow = call.has("--follow")});
    }
    if (call.has("--follow")) {
        await_task(call, {.id = id, .output = true, .lines = lines, .brief = true});
        return;
    }
    const auto pane = call.head.call(api::TaskRead{id, lines}, IfDown::read_store);
    if (call.json()) {
        return print_json(pane);
    }
    print(pane.text.empty() || pane.text.ends_with('\n') ? pane.text : pane.text + "\n");
}

void wait_for_tasks(const Invocation& call) {
    const api::TaskRanges ranges = task_ranges(call, "ID");
    const auto timeout = call.duration("--timeout");
    await_tasks(call, ranges, timeout);
    Json rows = Json::array();
    for (const auto& [first, last] : ranges) {
        for (TaskId offset = 0; offset <= last - first; ++offset) {
            rows.push_back(
                await_task(call, {.id = first + offset, .timeout = timeout, .brief = !call.json()})
                    .json);
        }
    }
    const Received<TaskRows> tasks(std::move(rows));
    print_tasks(call, tasks);
    std::for_each(tasks.begin(), tasks.end(), require_done);
}

}  // namespace

std::vector<Command> task_reading_commands() {
    constexpr Option kTask{"[ID]", "The task, such as t-7; inside a task, that task"};
    return {
        task_list_command(),
        {"describe",
         "Show a task: how it went, its rounds, its settings and what enforces them",
         "pastor task describe t-31",
         {kTask, {"--all-summaries", "Show the summary of every round"}, kJson},
         describe_task},
        {"read",
         "Show the end of a task's output",
         "pastor task read t-31 --lines 80",
         {kTask,
          {"-n,--lines COUNT", "How many lines (40)"},
          {"-f,--follow", "Keep printing until the task is finished"},
          {"--service NAME", "Show that service's output instead"},
          kJson},
         read_task},
        {"wait",
         "Wait for tasks to finish, and exit 0 only if all are done",
         "pastor task wait t-31 t-32",
         {{"ID...", "The tasks, or ranges such as t-30..t-37"},
          {"--timeout DURATION", "Give up after this long; the tasks run on"},
          kJson},
         wait_for_tasks},
    };
}

}  // namespace pastor::cli
