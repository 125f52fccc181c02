#include "cmd/cli/editing.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/cli/waiting.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/commands/fleet_output.hpp"
#include "cmd/commands/job_output.hpp"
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

std::string chosen_job(const Invocation& call) { return call.value("NAME").value(); }

template <typename Row>
void print_job(const Invocation& call, const Received<Row>& job) {
    if (call.json()) {
        return print_json(job);
    }
    print_jobs({job}, false);
}

void list_jobs(const Invocation& call) {
    const auto jobs = call.head.call(api::JobList{}, IfDown::read_store);
    if (call.json()) {
        return print_json(jobs);
    }
    print_jobs(jobs, call.has("--wide"));
}

/// The head looks for edits before every request, so this has only to start it.
void reload_jobs(const Invocation& call) {
    const auto jobs = call.head.call(api::JobList{});
    if (call.json()) {
        return print_json(jobs);
    }
    print_jobs(jobs, false);
}

void describe_job(const Invocation& call) {
    const auto job = call.head.call(api::JobDescribe{chosen_job(call)}, IfDown::read_store);
    if (call.json()) {
        return print_json(job);
    }
    Fields fields;
    fields.add("name", job.name);
    fields.add("description", job.description);
    fields.add("file", job.file);
    fields.add("schedule", job.schedule);
    fields.add("enabled", job.enabled);
    fields.add("connector", job.connector);
    fields.add("authors", job.authors);
    fields.add("comment", job.comment);
    fields.add("flock", job.flock);
    fields.add("repo", job.repo);
    fields.add("max_tasks_per_run", job.max_tasks_per_run);
    fields.add("last run", job.last_run_at);
    fields.add("result", job_result_of(job));
    fields.add("next run", job.running ? "running now" : job.next_due);
    fields.add("items", counts_of(job.items));
    for (const HeldItem& item : job.held) {
        fields.add("held", fmt::format("{} {}: {}", item.key, clip(item.title, 60), item.reason));
    }
    fields.add("logs", job.logs);
    fields.add("prompt", "as written");
    fields.add_text(job.prompt.value_or(""));
    fields.print();
    print_problems(job.problems);
    if (job.results) {
        print("\n");
        print_results(*job.results);
    }
}

void run_job(const Invocation& call) {
    const auto runs = call.head.call(api::JobRunNow{chosen_job(call)});
    const RunReport& run = runs.at(0);
    Json report = runs.json.at(0);
    if (!call.json()) {
        print_runs(runs);
    }
    Results results;
    if (call.has("--wait")) {
        const auto awaited = await_results(call, run.fan_outs.empty() ? run.tasks : run.fan_outs);
        results = static_cast<const Results&>(awaited);
        report["results"] = awaited.json;
    }
    if (call.json()) {
        print_json(report);
    } else if (!results.empty()) {
        print("\n");
        print_results(results);
    }
    require_runs_succeeded(runs);
    require_all_passed(results);
}

void set_job_enabled(const Invocation& call, bool enabled) {
    print_job(call, call.head.call(api::JobEnable{chosen_job(call), enabled}));
}

void edit_job(const Invocation& call) {
    const std::string name = chosen_job(call);
    if (!is_name(name, false)) {
        throw UsageError("a job's name has small letters, digits, _ . and -");
    }
    if (edit_config_file(call, "jobs/" + name + ".toml", kNewJob)) {
        print_job(call, call.head.call(api::JobDescribe{name}));
    }
}

void forget_item(const Invocation& call) {
    const auto item = call.head.call(api::JobForget{chosen_job(call), call.value("KEY").value()});
    if (call.json()) {
        return print_json(item);
    }
    print(fmt::format("the next run of {} takes {} again, if it still matches\n", item.job,
                      item.key));
}

}  // namespace

Command job_command() {
    return {"job",
            "Scheduled jobs, which turn a connector's items into tasks",
            "pastor job run new-issues",
            {},
            {},
            {{"list",
              "List the jobs, with their last and next runs",
              "pastor job list",
              {kWide, kJson},
              list_jobs},
             {"describe",
              "Show a job, and the items that it holds back and why",
              "pastor job describe new-issues",
              {kJob, kJson},
              describe_job},
             {"run",
              "Run a job now, even a disabled one, and report the run",
              "pastor job run new-issues",
              {kJob, {"--wait", "Also wait for its tasks, and end with a pass/fail table"}, kJson},
              run_job},
             {"enable",
              "Let a job run on its schedule",
              "pastor job enable new-issues",
              {kJob, kJson},
              [](const Invocation& call) { set_job_enabled(call, true); }},
             {"disable",
              "Stop a job's schedule; its tasks run on",
              "pastor job disable new-issues",
              {kJob, kJson},
              [](const Invocation& call) { set_job_enabled(call, false); }},
             {"edit",
              "Edit or create a job in $EDITOR; only a valid file is saved",
              "pastor job edit nightly",
              {kJob, kJson},
              edit_job},
             {"reload",
              "Read the job files now, and list them",
              "pastor job reload",
              {kJson},
              reload_jobs},
             {"forget",
              "Re-arm one item, so that the next run takes it again",
              "pastor job forget new-issues 81",
              {kJob, {"KEY", "The item's key, such as an issue's number"}, kJson},
              forget_item}}};
}

}  // namespace pastor::cli
