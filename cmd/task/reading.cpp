#include "cmd/cli/output.hpp"
#include "cmd/cli/task_description.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kDefaultLines = 40;

void list(const Invocation& call) {
    Json request{{"op", "task.list"},
                 {"brief", !call.json()},
                 {"all", call.has("--all")},
                 {"flock", call.value("--flock")},
                 {"machine", call.value("--machine")},
                 {"job", call.value("--job")}};
    for (const std::string state : {"blocked", "done"}) {
        if (call.has("--" + state)) {
            request["states"].push_back(state);
        }
    }
    request["short_queue"] = call.given.size() == (call.has("--wide") ? 1 : 0);
    Json tasks = Json::array();
    std::int64_t more_queued = 0;
    do {
        Json page = call.head.call(request, IfDown::read_store);
        std::move(page["tasks"].begin(), page["tasks"].end(), std::back_inserter(tasks));
        request["before"] = page["before"];
        more_queued = count_at(page, "more_queued");
    } while (!request["before"].is_null());
    call.json() ? print_json(tasks) : print_task_table(tasks, call.has("--wide"));
    if (more_queued > 0) {
        notify(fmt::format("{} more are queued; see `pastor queue`", more_queued));
    }
}

void describe(const Invocation& call) {
    const Json task =
        call.head.call({{"op", "task.describe"}, {"id", chosen_task(call)}}, IfDown::read_store);
    call.json() ? print_json(task) : print_description(task, call.has("--all-summaries"));
}

void read(const Invocation& call) {
    Json request = task_request(call, "task.read", chosen_task(call));
    request["lines"] = call.count("--lines").value_or(kDefaultLines);
    if (call.has("--follow")) {
        if (call.json()) {
            throw UsageError("--follow prints text, so it cannot go with --json");
        }
        request["output"] = true;
        await_task(call, std::move(request));
        return;
    }
    const Json pane = call.head.call(std::move(request), IfDown::read_store);
    const std::string text = text_of(pane, "text");
    call.json() ? print_json(pane)
                : print(text.empty() || text.ends_with('\n') ? text : text + "\n");
}

void wait(const Invocation& call) {
    TaskRanges ranges;
    for (const auto& name : call.values("ID")) {
        ranges.push_back(task_range(name));
    }
    await_tasks(call, ranges, call.duration("--timeout"));
    Json tasks = Json::array();
    for (const auto& [first, last] : ranges) {
        for (TaskId offset = 0; offset <= last - first; ++offset) {
            Json request = task_request(call, "task.wait", first + offset);
            request["timeout"] = call.duration("--timeout");
            tasks.push_back(await_task(call, std::move(request)));
        }
    }
    call.json() ? print_json(tasks) : print_task_table(tasks, false);
    std::for_each(tasks.begin(), tasks.end(), require_done);
}

}  // namespace

std::vector<Command> task_reading_commands() {
    constexpr Option kTask{"[ID]", "The task, such as t-7; inside a task, that task"};
    return {
        {"list",
         "List live tasks, and finished ones that nobody has looked at",
         "pastor task list --flock sandbox",
         {{"--flock NAME", "Only this flock's"},
          {"--machine NAME", "Only this machine's"},
          {"--job NAME", "Only this job's"},
          {"--blocked", "Only those that wait for a person"},
          {"--done", "Only those that are done"},
          {"--all", "Every task"},
          kWide,
          kJson},
         list},
        {"describe",
         "Show a task: its settings and where they came from, what enforces them, and its summary",
         "pastor task describe t-31",
         {kTask, {"--all-summaries", "Show the summary of every round"}, kJson},
         describe},
        {"read",
         "Show the end of a task's output",
         "pastor task read t-31 --lines 80",
         {kTask,
          {"-n,--lines COUNT", "How many lines (40)"},
          {"-f,--follow", "Keep printing until the task is finished"},
          kJson},
         read},
        {"wait",
         "Wait for tasks to finish, and exit 0 only if all are done",
         "pastor task wait t-31 t-32",
         {{"ID...", "The tasks, or ranges such as t-30..t-37"},
          {"--timeout DURATION", "Give up after this long; the tasks run on"},
          kJson},
         wait},
    };
}

}  // namespace pastor::cli
