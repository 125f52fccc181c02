#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/base/random.hpp"
#include "core/tasks/summary.hpp"

namespace pastor::cli {
namespace {

constexpr Option kTask{"ID", "The task, such as t-7"};

constexpr Option kRequest{"--request ID",
                          "The request, from `pastor approvals`; else the task's oldest"};

void change(const Invocation& call, const char* op, const Json& details) {
    Json request = task_request(call, op, chosen_task(call));
    request.update(details);
    print_task(call, call.head.call(std::move(request), IfDown::start_head));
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
    if (summary && call.has("--current") && outcome_of(*summary) == Summary::Outcome::unknown) {
        check_summary(*summary);
        throw Error("summary_outcome_unknown",
                    "begin the summary with its outcome: done, partial, blocked or nothing to do");
    }
    Json request = task_request(call, "task.done", chosen_task(call));
    request["summary"] = summary;
    const Json task = call.head.call(std::move(request), IfDown::start_head);
    Endpoint::current_task() && !call.json() ? print("DONE\n") : print_task(call, task);
}

void send(const Invocation& call) {
    if (!call.has("TEXT") && !call.has("--key")) {
        throw UsageError("give a TEXT or a --key");
    }
    const std::string text = call.value("TEXT").value_or("");
    if (!is_utf8(text)) {
        throw Error("usage_error", "the text is not UTF-8");
    }
    change(call, "task.send",
           {{"text", text},
            {"keys",
             call.has("--key") || call.has("--no-enter") ? Json(call.values("--key")) : Json()}});
}

void resume(const Invocation& call) {
    if (call.duration("--timeout") == Seconds(0)) {
        throw UsageError("--timeout must be above zero");
    }
    change(call, "task.resume",
           {{"timeout", call.duration("--timeout")}, {"limits", limits_of(call)}});
}

void close(const Invocation& call) {
    std::vector<TaskId> ids;
    std::vector<std::pair<TaskId, TaskId>> ranges;
    for (const auto& name : call.values("ID")) {
        ranges.push_back(task_range(name));
        if (!contains(name, '.')) {
            ids.push_back(ranges.back().first);
        }
    }
    if (ranges.size() > 1 || ids.empty()) {
        const Json result = call.head.call({{"op", "task.close_unfinished"}, {"ranges", ranges}},
                                           IfDown::start_head);
        if (ids.size() < ranges.size()) {
            return call.json() ? print_json(result)
                               : print(fmt::format("closed {}\n", result["closed"].size()));
        }
    }
    // One bad id must not leave the other tasks running.
    std::exception_ptr failure;
    Json tasks = Json::array();
    for (const TaskId id : ids) {
        try {
            tasks.push_back(
                call.head.call(task_request(call, "task.close", id), IfDown::start_head));
        } catch (const Error&) {
            failure = std::current_exception();
        }
    }
    if (!tasks.empty()) {
        call.json() ? print_json(ids.size() == 1 ? tasks[0] : tasks)
                    : print_task_table(tasks, false);
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

void prune(const Invocation& call) {
    Strings states;
    for (const std::string state : {"done", "failed", "stale", "closed"}) {
        if (call.has("--" + state)) {
            states.push_back(state);
        }
    }
    if (states.empty() && !call.has("--older-than")) {
        throw UsageError("say what to delete: --done, --failed, --stale, --closed or --older-than");
    }
    const Json result = call.head.call(
        {{"op", "task.prune"},
         {"states", states.empty() ? Strings{"done", "failed", "stale", "closed"} : states},
         {"older_than", call.duration("--older-than")}},
        IfDown::start_head);
    const std::size_t count = result.at("pruned").size();
    if (call.json()) {
        return print_json(result);
    }
    print(fmt::format("pruned {} task{}\n", count, count == 1 ? "" : "s"));
    if (const Json& held = result.at("held"); !held.empty()) {
        print("These stay until `pastor task keep` or `pastor task discard`:\n");
        print_table({{"TASK", [](const Json& row) { return "t-" + text_of(row, "task"); }},
                     {"MACHINE", "machine"},
                     {"DISK",
                      [](const Json& row) {
                          return row["disk_bytes"] > 0
                                     ? format_size(row["disk_bytes"].get<std::int64_t>())
                                     : "";
                      }},
                     {"WORKSPACE", "path"}},
                    held);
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
          kJson},
         done},
        {"send",
         "Continue a task's conversation as a new round, or type into its terminal",
         "pastor task send t-31 \"Now check the migration too\"",
         {kTask,
          {"[TEXT]", "What to say"},
          {"--key KEY...",
           "On a terminal, press this in place of Enter: Up, Escape, C-c, y; may repeat"},
          {"--no-enter", "On a terminal, only type the text"},
          kJson},
         send},
        {"approve",
         "Grant, once, the permission that a blocked task asks for",
         "pastor task approve t-31",
         {kTask, kRequest, kJson},
         [](const Invocation& call) {
             change(call, "task.answer", {{"allow", true}, {"request", call.value("--request")}});
         }},
        {"refuse",
         "Refuse the permission that a blocked task asks for",
         "pastor task refuse t-31 --reason \"Use the staging database\"",
         {kTask, kRequest, {"--reason TEXT", "What to tell the agent"}, kJson},
         [](const Invocation& call) {
             change(call, "task.answer",
                    {{"allow", false},
                     {"request", call.value("--request")},
                     {"reason", call.value("--reason")}});
         }},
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
             change(call, "task.retry", {{"token", random_hex(32)}});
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
        {"priority",
         "Change a queued task's priority",
         "pastor task priority t-31 high",
         {kTask, {"LEVEL", "low, normal, high or critical"}, kJson},
         [](const Invocation& call) {
             change(call, "task.priority", {{"priority", call.value("LEVEL")}});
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
    return task;
}

}  // namespace pastor::cli
