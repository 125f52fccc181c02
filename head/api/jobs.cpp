#include "head/api/jobs.hpp"

#include "head/api/operation.hpp"
#include "head/state/items.hpp"

namespace pastor::api {
namespace {

constexpr int kMostHeldShown = 200;

JobRow job_row(Call& call, const std::string& name) {
    const JobCatalog::Entry& entry = call.jobs.catalog().entry(name);
    const JobState state = call.ledger.job_store().state(name);
    const Problem* broken = first_error(entry.problems);
    JobRow row{.name = name,
               .error = broken != nullptr ? to_string(*broken) : state.error,
               .problems = entry.problems,
               .running = call.jobs.is_running(name),
               .last_result = state.last_result};
    if (state.last_run_at) {
        row.last_run_at = format_time(*state.last_run_at);
        row.last_run_secs_ago = seconds_between(*state.last_run_at, call.ledger.now());
    }
    if (!entry.job) {
        return row;
    }
    const Job& job = *entry.job;
    row.valid = true;
    row.enabled = job.enabled;
    row.schedule = job.schedule();
    row.connector = job.connector;
    row.flock = choose_flock(call.ledger.config(), job.request).name;
    row.description = job.description;
    if (const auto due = call.jobs.next_due(job)) {
        row.next_due = format_time(*due);
        row.next_due_in_secs = seconds_between(call.ledger.now(), *due);
    }
    return row;
}

/// Starts the job's run, or gives the report of why there is none.
SharedReport start_job(Call& call, const std::string& name, RunPurpose purpose, bool named) {
    const auto at_once = [&](RunOutcome outcome) {
        return std::make_shared<RunReport>(RunReport{name, outcome});
    };
    const JobCatalog::Entry& entry = call.jobs.catalog().entry(name);
    if (!entry.job) {
        SharedReport report = at_once(RunOutcome::invalid);
        report->error = to_string(*first_error(entry.problems));
        return report;
    }
    if (const Problem* broken = first_error(entry.problems)) {
        call.warnings.push_back("the last good version of the job is in force, because of " +
                                to_string(*broken));
    }
    if (!named && !entry.job->enabled) {
        return at_once(RunOutcome::disabled);
    }
    if (!named && purpose != RunPurpose::dry_run &&
        call.jobs.next_due(*entry.job) > current_time() && !call.jobs.is_running(name)) {
        return at_once(RunOutcome::not_due);
    }
    return call.jobs.run(entry.job, purpose);
}

template <typename Op>
LongAnswer<Op> run_jobs(Call& call, const Op& request) {
    constexpr auto kPurpose =
        std::is_same_v<Op, JobDryRun> ? RunPurpose::dry_run : RunPurpose::by_hand;
    call.config.require_usable(call.warnings);
    const auto& only = request.name;
    std::vector<SharedReport> reports;
    for (const auto& name : only ? Strings{*only} : keys_of(call.jobs.catalog().entries())) {
        reports.push_back(start_job(call, name, kPurpose, only.has_value()));
    }
    return [reports](bool) -> Next<Op> {
        if (std::any_of(reports.begin(), reports.end(), [](const auto& report) {
                return report->outcome == RunOutcome::running;
            })) {
            return std::nullopt;
        }
        std::vector<RunReport> rows;
        rows.reserve(reports.size());
        for (const auto& report : reports) {
            rows.push_back(*report);
        }
        return rows;
    };
}

JobDescription job_describe(Call& call, const JobDescribe& request) {
    call.config.require_usable(call.warnings);
    const std::string& name = request.name;
    JobStore& store = call.ledger.job_store();
    JobDescription described{job_row(call, name)};
    described.file = call.jobs.places().job(name);
    described.logs = call.jobs.places().state / "runs" / name;
    described.items = store.item_counts(name);
    described.held = store.held_items(name, kMostHeldShown);
    if (const auto job = call.jobs.catalog().job(name)) {
        described.prompt = job->prompt.source();
        described.repo.emplace(job->repo ? std::optional(job->repo->source()) : std::nullopt);
        described.max_tasks_per_run.emplace(job->max_tasks_per_run);
        described.authors = job->authors;
        described.comment = job->comment;
    }
    const auto latest = call.ledger.store().list({.all = true, .job = name, .limit = 1});
    if (!latest.empty() && latest[0].fan_out) {
        described.results.emplace(fan_out_view(call.ledger, *latest[0].fan_out));
    }
    return described;
}

JobRow job_enable(Call& call, const JobEnable& request) {
    const JobCatalog::Entry& entry = call.jobs.catalog().entry(request.name);
    const Problem* broken = first_error(entry.problems);
    if (broken != nullptr && entry.job) {
        // The edit would be one more to a file that is not in force.
        throw Error("config_error", "fix or remove the job's file first: {}", to_string(*broken));
    }
    const fs::path file = call.jobs.places().job(request.name);
    save_config_file(call, file,
                     with_enabled(read_file(file, kMaxConfigBytes).value_or(""), request.enabled));
    call.jobs.reload(false);
    return job_row(call, request.name);
}

ForgottenItem job_forget(Call& call, const JobForget& request) {
    call.jobs.catalog().entry(request.name);
    rearm_item(call.ledger.job_store(), request.name, request.key);
    return {request.name, request.key};
}

}  // namespace

std::vector<JobRow> job_list(Call& call, const JobList& /*request*/) {
    std::vector<JobRow> rows;
    for (const auto& [name, entry] : call.jobs.catalog().entries()) {
        rows.push_back(job_row(call, name));
    }
    return rows;
}

Operations job_operations() {
    return {
        operation(job_list, Effect::reads),
        operation(job_describe, Effect::reads),
        operation(&run_jobs<JobRunNow>, Effect::changes),
        operation(&run_jobs<JobDryRun>, Effect::rehearses),
        operation(job_enable, Effect::changes),
        operation(job_forget, Effect::changes),
    };
}

}  // namespace pastor::api
