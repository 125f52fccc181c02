
#include "head/api/operation.hpp"

namespace pastor::api {
namespace {

constexpr int kMostHeldShown = 200;

Json job_view(Call& call, const std::string& name) {
    const JobCatalog::Entry& entry = call.jobs.catalog().entry(name);
    const JobState state = call.ledger.job_store().state(name);
    const Problem* broken = first_error(entry.problems);
    const Job* job = entry.job.get();
    const auto due = job != nullptr ? call.jobs.next_due(*job) : std::nullopt;
    Json view{
        {"name", name},
        {"valid", job != nullptr},
        {"enabled", job != nullptr && job->enabled},
        {"error", broken != nullptr ? to_string(*broken) : state.error},
        {"problems", entry.problems},
        {"running", call.jobs.is_running(name)},
        {"last_run_at", time_view(state.last_run_at)},
        {"last_run_secs_ago",
         state.last_run_at ? Json(seconds_between(*state.last_run_at, call.ledger.now())) : Json()},
        {"last_result", state.last_result},
        {"next_due", time_view(due)},
        {"next_due_in_secs", due ? Json(seconds_between(call.ledger.now(), *due)) : Json()},
        {"schedule", nullptr},
        {"connector", nullptr},
        {"flock", nullptr},
        {"description", nullptr}};
    if (job != nullptr) {
        view.update({{"schedule", job->schedule()},
                     {"connector", job->connector},
                     {"flock", choose_flock(call.ledger.config(), job->request).name},
                     {"description", job->description}});
    }
    return view;
}

/// Starts the job's run, or gives the report of why there is none.
SharedReport start(Call& call, const std::string& name, RunPurpose purpose, bool named) {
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

Json run_and_report(Call& call, RunPurpose purpose) {
    call.config.require_usable(call.warnings);
    const auto only = call.optional<std::string>("name");
    std::vector<SharedReport> reports;
    for (const auto& name : only ? Strings{*only} : keys_of(call.jobs.catalog().entries())) {
        reports.push_back(start(call, name, purpose, only.has_value()));
    }
    call.feed = [reports](bool) -> std::optional<Json> {
        if (std::any_of(reports.begin(), reports.end(),
                        [](const auto& report) { return report->outcome == RunOutcome::running; })) {
            return std::nullopt;
        }
        Json rows = Json::array();
        for (const auto& report : reports) {
            rows.push_back(*report);
        }
        return Json{{"ok", rows}};
    };
    return {};
}

}  // namespace

Json job_list(Call& call) {
    Json rows = Json::array();
    for (const auto& [name, entry] : call.jobs.catalog().entries()) {
        rows.push_back(job_view(call, name));
    }
    return rows;
}

Json job_describe(Call& call) {
    call.config.require_usable(call.warnings);
    const auto name = call.required<std::string>("name");
    JobStore& store = call.ledger.job_store();
    Json view = job_view(call, name);
    view.update({{"file", call.jobs.places().job(name).string()},
                 {"logs", (call.jobs.places().state / "runs" / name).string()},
                 {"items", store.item_counts(name)},
                 {"held", store.held_items(name, kMostHeldShown)}});
    if (const auto job = call.jobs.catalog().job(name)) {
        view.update({{"prompt", job->prompt.source()},
                     {"repo", job->repo ? Json(job->repo->source()) : Json()},
                     {"max_tasks_per_run", job->max_tasks_per_run},
                     {"authors", job->authors},
                     {"comment", job->comment}});
    }
    const auto latest = call.ledger.store().list({.all = true, .job = name, .limit = 1});
    if (!latest.empty() && latest[0].fan_out) {
        view["results"] = fan_out_view(call.ledger, *latest[0].fan_out);
    }
    return view;
}

Json job_run(Call& call) { return run_and_report(call, RunPurpose::by_hand); }

Json job_dry_run(Call& call) { return run_and_report(call, RunPurpose::dry_run); }

Json job_enable(Call& call) {
    const auto name = call.required<std::string>("name");
    const JobCatalog::Entry& entry = call.jobs.catalog().entry(name);
    const Problem* broken = first_error(entry.problems);
    if (broken != nullptr && entry.job) {
        // The edit would be one more to a file that is not in force.
        throw Error("config_error", "mend or remove the job's file first: {}", to_string(*broken));
    }
    const std::string text =
        read_file(call.jobs.places().job(name), kMaxConfigBytes).value_or("");
    save_config_file(call.jobs.places().job(name),
                     with_enabled(text, call.required<bool>("enabled")));
    call.jobs.reload(false);
    return job_view(call, name);
}

Json job_forget(Call& call) {
    const auto name = call.required<std::string>("name");
    const auto key = call.required<std::string>("key");
    call.jobs.catalog().entry(name);
    if (!call.ledger.job_store().set_item_state(name, key, ItemState::waiting)) {
        throw Error(
            "item_not_found",
            "job {} has never met the key \"{}\"; a task's key is in `pastor task describe`", name,
            clip(key, 80));
    }
    // What is stored of it may be out of date, and its author may never have been checked.
    JobState state = call.ledger.job_store().state(name);
    state.relist = true;
    call.ledger.job_store().save(name, state);
    return {{"job", name}, {"key", key}};
}

Operations job_operations() {
    return {
        {"job.list", job_list, Effect::reads},
        {"job.describe", job_describe, Effect::reads},
        {"job.run", job_run, Effect::changes},
        {"job.dry_run", job_dry_run, Effect::rehearses},
        {"job.enable", job_enable, Effect::changes},
        {"job.forget", job_forget, Effect::changes},
    };
}

}  // namespace pastor::api
