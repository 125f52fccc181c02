#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/task/compare.hpp"
#include "core/api/prune.hpp"
#include "core/api/task_changes.hpp"
#include "core/base/random.hpp"
#include "core/tasks/summary.hpp"

namespace pastor::cli {
namespace {

constexpr Option kTask{"ID", "The task, such as t-7"};

constexpr Option kRequest{"--request ID",
                          "The request, from `pastor approvals`; else the task's oldest"};

template <typename Op>
void change_task(const Invocation& call, Op request) {
    request.id = chosen_task(call);
    request.brief = !call.json();
    print_task(call, call.head.call(request));
}

void answer_request(const Invocation& call, bool allow) {
    change_task(call, api::TaskAnswer{.allow = allow,
                                      .request = call.value("--request").value_or(""),
                                      .reason = call.value("--reason").value_or("")});
}

std::optional<std::string> summary_of(const Invocation& call) {
    if (!call.has("--summary-file")) {
        return call.value("--summary");
    }
    if (call.has("--summary")) {
        throw UsageError("give either --summary or --summary-file");
    }
    return call.file_content("--summary-file", 1 << 20, "the summary");
}

void done(const Invocation& call) {
    const auto summary = summary_of(call);
    if (call.has("--current") && !Endpoint::current_task()) {
        throw UsageError("--current works only inside a task; give the task's ID");
    }
    if (call.has("--title") && !summary) {
        throw UsageError("--title goes with a --summary");
    }
    const auto verdict = call.value("--verdict");
    if (verdict && (!from_name<ReviewVerdict>(*verdict) || !Endpoint::current_task())) {
        throw UsageError(
            "--verdict is approve or object, and is given by a reviewer, inside its task");
    }
    if (summary && !verdict && call.has("--current") &&
        outcome_of(*summary) == Summary::Outcome::unknown) {
        check_summary(*summary);
        throw Error("summary_outcome_unknown",
                    "begin the summary with its outcome: done, partial, blocked or nothing to do");
    }
    const auto task = call.head.call(
        api::TaskDone{chosen_task(call), summary, !call.json(), verdict, call.value("--title")});
    if (Endpoint::current_task() && !call.json()) {
        return print("DONE\n");
    }
    print_task(call, task);
}

void send(const Invocation& call) {
    if (!call.has("TEXT") && !call.has("--key")) {
        throw UsageError("give a TEXT or a --key");
    }
    const std::string text = call.value("TEXT").value_or("");
    if (!is_utf8(text)) {
        throw Error("usage_error", "the text is not UTF-8");
    }
    api::TaskSend request{.text = text, .now = call.has("--now")};
    if (call.has("--key") || call.has("--no-enter")) {
        if (request.now) {
            throw UsageError("keys are pressed at once, so leave out --now");
        }
        request.keys = call.values("--key");
    }
    change_task(call, request);
}

void resume(const Invocation& call) {
    if (call.duration("--timeout") == Seconds(0)) {
        throw UsageError("--timeout must be above zero");
    }
    change_task(call,
                api::TaskResume{.timeout = call.duration("--timeout"), .limits = limits_of(call)});
}

void close(const Invocation& call) {
    const api::TaskRanges ranges = task_ranges(call, "ID");
    std::vector<TaskId> ids;
    for (const auto& name : split(join(call.values("ID"), ","), ',')) {
        if (!contains(name, '.')) {
            ids.push_back(task_id(name));
        }
    }
    if (ranges.size() > 1 || ids.empty()) {
        const auto result = call.head.call(api::TaskCloseUnfinished{ranges});
        if (ids.size() < ranges.size()) {
            return call.json() ? print_json(result)
                               : print(fmt::format("closed {}\n", result.closed.size()));
        }
    }
    // One bad id must not leave the other tasks running.
    std::exception_ptr failure;
    Json tasks = Json::array();
    for (const TaskId id : ids) {
        try {
            tasks.push_back(call.head.call(api::TaskClose{id, !call.json()}).json);
        } catch (const Error&) {
            failure = std::current_exception();
        }
    }
    if (!tasks.empty() && ids.size() == 1) {
        print_task(call, Received<api::TaskRow>(tasks[0]));
    } else if (!tasks.empty()) {
        print_tasks(call, Received<TaskRows>(tasks));
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

void prune(const Invocation& call) {
    api::TaskPrune request{.older_than = call.duration("--older-than")};
    const std::vector finished{State::done, State::failed, State::stale, State::closed};
    for (const State state : finished) {
        if (call.has("--" + name_of(state))) {
            request.states.push_back(state);
        }
    }
    if (request.states.empty()) {
        if (!request.older_than) {
            throw UsageError(
                "say what to delete: --done, --failed, --stale, --closed or --older-than");
        }
        request.states = finished;
    }
    const auto report = call.head.call(request);
    if (call.json()) {
        return print_json(report);
    }
    const std::size_t count = report.pruned.size();
    print(fmt::format("pruned {} task{}\n", count, count == 1 ? "" : "s"));
    if (!report.held.empty()) {
        print("These stay until `pastor task keep` or `pastor task discard`:\n");
        Table table{"TASK", "MACHINE", "DISK", "WORKSPACE"};
        for (const api::WorkspaceRow& row : report.held) {
            table.add({task_name(row.task), row.machine,
                       row.disk_bytes > 0 ? format_size(row.disk_bytes) : "", row.path});
        }
        table.print();
    }
}

std::vector<Command> changing_commands() {
    return {
        {"done",
         "Hand in a task's summary; from outside, also stop it and mark it done",
         "pastor task done --current --summary 'done: fixed the export; tests pass'",
         {{"[ID]", "The task; inside a task, that task"},
          {"--current", "The task that this runs inside; the summary must name an outcome"},
          {"--summary TEXT", "Begin with done, partial, blocked or nothing to do"},
          {"--summary-file FILE", "Take the summary from a file, or from stdin with -"},
          {"--title TEXT",
           "One line that says what the change does, for its commit and pull request"},
          {"--verdict VERDICT", "For a reviewer: approve or object"},
          kJson},
         done},
        {"send",
         "Continue a task's conversation as a new round, or type into its terminal",
         "pastor task send t-31 \"Now check the migration too\"",
         {kTask,
          {"[TEXT]", "What to say"},
          {"--now", "Interrupt the round that is running, and do not wait for its end"},
          {"--key KEY...",
           "On a terminal, press this in place of Enter: Up, Escape, C-c, y; may repeat"},
          {"--no-enter", "On a terminal, only type the text"},
          kJson},
         send},
        {"approve",
         "Grant, once, the permission that a blocked task asks for",
         "pastor task approve t-31",
         {kTask, kRequest, kJson},
         [](const Invocation& call) { answer_request(call, true); }},
        {"refuse",
         "Refuse the permission that a blocked task asks for",
         "pastor task refuse t-31 --reason \"Use the staging database\"",
         {kTask, kRequest, {"--reason TEXT", "What to tell the agent"}, kJson},
         [](const Invocation& call) { answer_request(call, false); }},
        {"close",
         "Stop tasks, with all that they started, and close them (also: stop)",
         "pastor task close t-31 t-32",
         {{"ID...", "The tasks; or a range, such as t-30..t-37, for those that have not finished"},
          {"--remove-worktree", "Accepted for old scripts; use `task discard`"},
          kJson},
         close,
         {},
         "stop"},
        {"retry",
         "Start a failed or stale task afresh, under a new id",
         "pastor task retry t-31",
         {kTask, kJson},
         [](const Invocation& call) {
             change_task(call, api::TaskRetry{.token = random_hex(32)});
         }},
        {"resume",
         "Continue a failed or stale task, with its conversation and files; try a waiting one now",
         "pastor task resume t-31 --timeout 1h",
         {kTask,
          {"--timeout DURATION", "The running time to allow it now"},
          {"--budget DOLLARS", "What it may spend from now on"},
          {"--max-tokens COUNT", "Likewise in tokens"},
          {"--max-turns COUNT", "Likewise in replies of its model"},
          kJson},
         resume},
        {"sandbox",
         "Run a task that waits for trust in a sandbox, which needs none",
         "pastor task sandbox t-31",
         {kTask, kJson},
         [](const Invocation& call) { change_task(call, api::TaskSandbox{}); }},
        {"priority",
         "Change a queued task's priority",
         "pastor task priority t-31 high",
         {kTask, {"LEVEL", "low, normal, high or critical"}, kJson},
         [](const Invocation& call) {
             change_task(call, api::TaskPriority{.priority = call.value("LEVEL").value()});
         }},
        {"prune",
         "Delete finished tasks, with their prompts and output",
         "pastor task prune --done --closed --older-than 7d",
         {{"--done", "Those that are done"},
          {"--failed", "Those that failed"},
          {"--stale", "Those that timed out"},
          {"--closed", "Those that were closed"},
          {"--older-than DURATION", "Only those that finished at least this long ago"},
          kJson},
         prune},
    };
}

}  // namespace

Command task_command() {
    Command task{"task", "Start tasks, watch them and steer them",
                 "pastor task run --wait --agent shell 'uname -a'"};
    task.subcommands.push_back(task_run_command());
    for (auto group :
         {task_reading_commands, task_terminal_commands, changing_commands, task_change_commands}) {
        for (Command& verb : group()) {
            task.subcommands.push_back(std::move(verb));
        }
    }
    task.subcommands.push_back(task_compare_command());
    task.subcommands.push_back(task_files_command());
    task.subcommands.push_back(task_forward_command());
    return task;
}

}  // namespace pastor::cli
