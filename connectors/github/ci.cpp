#include "connectors/github/github.hpp"
#include "core/protocol/change.hpp"

namespace pastor::connectors {
namespace {

/// For a check run, a workflow run or a job.
CiState state_of_run(const Json& run) {
    const std::string conclusion = text_at(run, "conclusion");
    if (contains(std::array{"failure", "timed_out", "startup_failure"}, conclusion)) {
        return CiState::failed;
    }
    if (conclusion == "action_required") {
        return CiState::needs_approval;
    }
    // One that is `cancelled` or `stale` has usually made way for a newer one.
    return contains(std::array{"success", "neutral", "skipped"}, conclusion) ? CiState::passed
                                                                             : CiState::pending;
}

CiState state_of_status(const std::string& state) {
    if (state == "failure" || state == "error") {
        return CiState::failed;
    }
    return state == "pending" ? CiState::pending : CiState::passed;
}

/// Does `read`. If the forge turns that down, returns why.
std::optional<std::string> refusal_of(const std::function<void()>& read) {
    try {
        read();
        return std::nullopt;
    } catch (const Error& failure) {
        if (failure.code() != kTurnedDown) {
            throw;
        }
        return failure.what();
    }
}

}  // namespace

/// Not by the combined state, which is `pending` when there are none.
CiChecks GitHub::statuses_on(const std::string& ref) {
    CiChecks found;
    found.unread = refusal_of([&] {
        for (const Json& json : rest_.all("/commits/" + url_escape(ref) + "/status", "statuses")) {
            found.checks.push_back({.name = text_at(json, "context"),
                                    // Gitea has the second.
                                    .state = state_of_status(
                                        text_at(json, json.contains("state") ? "state" : "status")),
                                    .summary = text_at(json, "description"),
                                    .id = count_at(json, "id"),
                                    .url = text_at(json, "target_url")});
        }
    });
    return found;
}

std::multimap<std::int64_t, CiCheck> GitHub::check_runs_on(const std::string& ref) {
    std::multimap<std::int64_t, CiCheck> checks;
    for (const Json& run : rest_.all("/commits/" + url_escape(ref) + "/check-runs", "check_runs")) {
        const Json& output = member(run, "output");
        checks.emplace(
            count_at(member(run, "check_suite"), "id"),
            CiCheck{.name = text_at(run, "name"),
                    .state = state_of_run(run),
                    .summary = fmt::format("{}\n{}\n{}", text_at(output, "title"),
                                           text_at(output, "summary"), text_at(output, "text")),
                    .is_cancelled = text_at(run, "conclusion") == "cancelled",
                    .id = count_at(run, "id"),
                    .is_job = text_at(member(run, "app"), "slug") == "github-actions",
                    .has_annotations = count_at(output, "annotations_count") > 0});
    }
    return checks;
}

/// The newest is first.
std::vector<Json> GitHub::workflow_runs_on(const std::string& ref) {
    const std::string commit =
        is_commit_id(ref)
            ? ref
            : text_at(member(rest_.call("GET", "/branches/" + url_escape(ref)), "commit"), "sha");
    return rest_.all("/actions/runs?head_sha=" + url_escape(commit), "workflow_runs");
}

std::vector<CiCheck> GitHub::jobs_of(const Json& run) {
    std::vector<CiCheck> jobs;
    for (const Json& job :
         rest_.all(fmt::format("/actions/runs/{}/jobs", count_at(run, "id")), "jobs")) {
        jobs.push_back({.name = text_at(job, "name"),
                        .state = state_of_run(job),
                        .is_cancelled = text_at(job, "conclusion") == "cancelled",
                        .id = count_at(job, "id"),
                        .is_job = true});
    }
    return jobs;
}

/// Check runs alone would not do. They include those of a workflow that has been run again since,
/// and a workflow that cannot start, or waits for approval, has none.
CiChecks GitHub::checks_on(const std::string& ref) {
    CiChecks found = statuses_on(ref);
    std::multimap<std::int64_t, CiCheck> by_suite;
    // No fine-grained token may read the check runs of a private repo.
    may_read_check_runs_ =
        may_read_check_runs_ && !refusal_of([&] { by_suite = check_runs_on(ref); });
    std::vector<Json> runs;
    if (auto why = refusal_of([&] { runs = workflow_runs_on(ref); });
        why && !may_read_check_runs_) {
        found.unread = std::move(why);
    }
    std::set<std::string> workflows;
    for (const Json& run : runs) {
        const std::int64_t suite = count_at(run, "check_suite_id");
        if (!workflows.insert(member(run, "workflow_id").dump() + text_at(run, "event")).second) {
            by_suite.erase(suite);
            continue;
        }
        for (CiCheck& job : may_read_check_runs_ ? std::vector<CiCheck>{} : jobs_of(run)) {
            by_suite.emplace(suite, std::move(job));
        }
        if (!by_suite.contains(suite) || state_of_run(run) == CiState::pending) {
            const std::string conclusion = text_at(run, "conclusion");
            found.checks.push_back(
                {text_at(run, "name"), state_of_run(run), conclusion, conclusion == "cancelled"});
        }
    }
    for (auto& [suite, check] : by_suite) {
        found.checks.push_back(std::move(check));
    }
    return found;
}

std::string GitHub::log_of(const CiCheck& check) {
    const auto path = [&] { return fmt::format("/actions/jobs/{}/logs", check.id); };
    if (auto log = check.is_job ? rest_.lasting_text(path(), path) : std::nullopt) {
        return std::move(*log);
    }
    std::string text = check.summary;
    if (check.has_annotations) {
        refusal_of([&] {
            for (const Json& note :
                 rest_.all(fmt::format("/check-runs/{}/annotations", check.id))) {
                text += fmt::format("\n{}:{}: {}: {}", text_at(note, "path"),
                                    count_at(note, "start_line"), text_at(note, "annotation_level"),
                                    text_at(note, "message"));
            }
        });
    }
    return text;
}

void GitHub::set_status(const std::string& commit, const CommitStatus& status) {
    constexpr std::size_t kMaxDescriptionChars = 140;
    rest_.call("POST", "/statuses/" + commit,
               {{"state", status.passed ? "success" : "failure"},
                {"context", status.context},
                {"description", clip(status.description, kMaxDescriptionChars)}});
}

}  // namespace pastor::connectors
