#include "cmd/commands/job_output.hpp"

#include "cmd/cli/output.hpp"

namespace pastor::cli {
namespace {

std::string next_run_of(const api::JobRow& job) {
    if (job.running) {
        return "running";
    }
    if (!job.next_due_in_secs) {
        return "";
    }
    return job.next_due_in_secs == Seconds(0) ? "due" : "in " + format_age(*job.next_due_in_secs);
}

void print_run_details(const RunReport& run) {
    Fields fields;
    fields.add_if_any("warning", run.warning);
    if (!run.continued.empty()) {
        fields.add("continued", some_tasks(run.continued));
    }
    if (run.left > 0) {
        fields.add("left",
                   fmt::format("{0} older items of {1}; take one with `pastor job forget {1} KEY`",
                               run.left, run.job));
    }
    for (const HeldItem& item : run.held_items) {
        fields.add("held", fmt::format("{} {}: {}", run.job, item.key, item.reason));
    }
    if (run.held > std::ssize(run.held_items)) {
        fields.add("held", fmt::format("{} items of {} in all", run.held, run.job));
    }
    for (const RunReport::Preview& preview : run.prompts) {
        fields.add("would run", fmt::format("{} {}", run.job, preview.key));
        fields.add_text(preview.prompt);
    }
    fields.print();
}

}  // namespace

std::string job_result_of(const api::JobRow& job) {
    const std::string error = job.error.value_or("");
    const std::string result = job.last_result.value_or("");
    if (!job.valid) {
        return "invalid: " + error;
    }
    // The error is not said twice.
    return result.ends_with(error)
               ? result
               : fmt::format("{}{}{}", result, result.empty() ? "" : "; ", error);
}

void print_jobs(const std::vector<api::JobRow>& jobs, bool wide) {
    Table table{"NAME", "SCHEDULE", "ENABLED", "FLOCK", "CONNECTOR", "LAST RUN", "NEXT", "RESULT"};
    if (wide) {
        table.add_columns({"DESCRIPTION"});
    }
    for (const api::JobRow& job : jobs) {
        table.add({job.name, job.schedule, job.enabled, job.flock, job.connector,
                   job.last_run_secs_ago ? format_age(*job.last_run_secs_ago) : "",
                   next_run_of(job), job_result_of(job), job.description});
    }
    table.print();
}

void print_runs(const std::vector<RunReport>& runs) {
    Table table{"JOB", "OUTCOME", "ITEMS", "CREATED", "SEEN", "DEFERRED", "ERROR"};
    for (const RunReport& run : runs) {
        table.add({run.job, run.outcome, run.items, run.created, run.skipped_seen, run.deferred,
                   run.error});
    }
    table.print();
    std::for_each(runs.begin(), runs.end(), print_run_details);
}

void require_runs_succeeded(const std::vector<RunReport>& runs) {
    for (const RunReport& run : runs) {
        if (run.error) {
            throw Error(run.outcome == RunOutcome::invalid ? "config_error" : "connector_failed",
                        "job {}: {}", run.job, *run.error);
        }
    }
}

}  // namespace pastor::cli
