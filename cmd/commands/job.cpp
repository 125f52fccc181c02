#include <cstdlib>

#include "cmd/cli/editing.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/config/values.hpp"

namespace pastor::cli {
namespace {

constexpr Option kJob{"NAME", "The job: its file's name without .toml"};
constexpr const char* kNewJob = R"(every = "1d"

[connector]
use = "clock"

[dispatch]
profile = "review"
prompt = "Say what changed in the last day"
)";

std::string next_of(const Json& job) {
    if (job["running"] == true) {
        return "running";
    }
    return job["next_due"].is_null()
               ? ""
               : (job["next_due_in_secs"] == 0 ? "due" : "in " + age_of(job, "next_due_in_secs"));
}

std::string result_of(const Json& job) {
    const std::string error = text_of(job, "error");
    const std::string result = text_of(job, "last_result");
    if (job["valid"] == false) {
        return "invalid: " + error;
    }
    return error.empty() || result.ends_with(error)
               ? result
               : fmt::format("{}{}{}", result, result.empty() ? "" : "; ", error);
}

void print_job(const Invocation& call, const Json& job) {
    call.json() ? print_json(job) : print_jobs(Json::array({job}), false);
}

void list(const Invocation& call) {
    const Json jobs = call.head.call({{"op", "job.list"}}, IfDown::read_store);
    call.json() ? print_json(jobs) : print_jobs(jobs, call.has("--wide"));
}

/// The head reads the files before every request, so any request reloads them.
void reload(const Invocation& call) {
    call.head.call({{"op", "ping"}}, IfDown::start_head);
    list(call);
}

void describe(const Invocation& call) {
    const Json job =
        call.head.call({{"op", "job.describe"}, {"name", call.value("NAME")}}, IfDown::read_store);
    if (call.json()) {
        return print_json(job);
    }
    Fields fields;
    for (const char* key : {"name", "description", "file", "schedule", "enabled", "connector",
                            "authors", "comment", "flock", "repo", "max_tasks_per_run"}) {
        fields.add(key, text_of(job, key));
    }
    fields.add("last run", text_of(job, "last_run_at"));
    fields.add("result", result_of(job));
    fields.add("next run", job["running"] == true ? "running now" : text_of(job, "next_due"));
    fields.add("items", counts_of(job["items"]));
    for (const Json& item : job["held"]) {
        fields.add("held", fmt::format("{} {}: {}", text_of(item, "key"),
                                       clip(text_of(item, "title"), 60), text_of(item, "reason")));
    }
    fields.add("logs", text_of(job, "logs"));
    fields.add("prompt", "as written");
    fields.add_text(text_of(job, "prompt"));
    fields.print();
    print_problems(job);
    if (job.contains("results")) {
        print("\n");
        print_results(job["results"].get<Results>());
    }
}

void run(const Invocation& call) {
    const Json runs =
        call.head.call({{"op", "job.run"}, {"name", call.value("NAME")}}, IfDown::start_head);
    Json report = runs.at(0);
    if (!call.json()) {
        print_runs(runs);
    }
    Json results = Json::array();
    if (call.has("--wait")) {
        const Json& tasks = report[report["fan_outs"].empty() ? "tasks" : "fan_outs"];
        results = await_results(call, tasks.get<std::vector<TaskId>>()).json;
        report["results"] = results;
    }
    if (call.json()) {
        print_json(report);
    } else if (!results.empty()) {
        print("\n");
        print_results(results.get<Results>());
    }
    require_runs_succeeded(runs);
    require_all_passed(results.get<Results>());
}

void set_enabled(const Invocation& call, bool enabled) {
    print_job(call, call.head.call(
                        {{"op", "job.enable"}, {"name", call.value("NAME")}, {"enabled", enabled}},
                        IfDown::start_head));
}

void edit(const Invocation& call) {
    const std::string name = call.value("NAME").value();
    if (!is_name(name, false)) {
        throw UsageError("a job's name has small letters, digits, _ . and -");
    }
    if (edit_config_file(call, "jobs/" + name + ".toml", kNewJob)) {
        print_job(call,
                  call.head.call({{"op", "job.describe"}, {"name", name}}, IfDown::start_head));
    }
}

void forget(const Invocation& call) {
    const Json item = call.head.call(
        {{"op", "job.forget"}, {"name", call.value("NAME")}, {"key", call.value("KEY")}},
        IfDown::start_head);
    call.json() ? print_json(item)
                : print(fmt::format("the next run of {} takes {} again, if it still matches\n",
                                    text_of(item, "job"), text_of(item, "key")));
}

}  // namespace

void print_jobs(const Json& jobs, bool wide) {
    std::vector<Column> columns{
        {"NAME", "name"},
        {"SCHEDULE", "schedule"},
        {"ENABLED", "enabled"},
        {"FLOCK", "flock"},
        {"CONNECTOR", "connector"},
        {"LAST RUN",
         [](const Json& job) {
             return job["last_run_at"].is_null() ? "" : age_of(job, "last_run_secs_ago");
         }},
        {"NEXT", next_of},
        {"RESULT", result_of}};
    if (wide) {
        columns.emplace_back("DESCRIPTION", "description");
    }
    print_table(columns, jobs);
}

Command job_command() {
    return {
        "job",
        "Scheduled jobs, which turn a connector's items into tasks",
        "pastor job run new-issues",
        {},
        {},
        {{"list",
          "List the jobs, with their last and next runs",
          "pastor job list",
          {kWide, kJson},
          list},
         {"describe",
          "Show a job, and the items that it holds back and why",
          "pastor job describe new-issues",
          {kJob, kJson},
          describe},
         {"run",
          "Run a job now, even a disabled one, and report the run",
          "pastor job run new-issues",
          {kJob, {"--wait", "Also wait for its tasks, and end with a pass/fail table"}, kJson},
          run},
         {"enable",
          "Let a job run on its schedule",
          "pastor job enable new-issues",
          {kJob, kJson},
          [](const Invocation& call) { set_enabled(call, true); }},
         {"disable",
          "Stop a job's schedule; its tasks run on",
          "pastor job disable new-issues",
          {kJob, kJson},
          [](const Invocation& call) { set_enabled(call, false); }},
         {"edit",
          "Edit or create a job in $EDITOR; only a valid file is saved",
          "pastor job edit nightly",
          {kJob, kJson},
          edit},
         {"reload", "Read the job files now, and list them", "pastor job reload", {kJson}, reload},
         {"forget",
          "Re-arm one item, so that the next run takes it again",
          "pastor job forget new-issues 81",
          {kJob, {"KEY", "The item's key, such as an issue's number"}, kJson},
          forget}}};
}

}  // namespace pastor::cli
