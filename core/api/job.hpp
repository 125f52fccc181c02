#pragma once

#include "core/api/task_queries.hpp"
#include "core/jobs/job.hpp"
#include "core/jobs/run_report.hpp"

namespace pastor::api {

struct JobRow {
    std::string name = {};
    bool valid = false;
    bool enabled = false;
    /// Its file's, or else its last run's.
    std::optional<std::string> error = {};
    Problems problems = {};
    bool running = false;
    std::optional<Timestamp> last_run_at = {};
    std::optional<Seconds> last_run_secs_ago = {};
    std::optional<std::string> last_result = {};
    std::optional<Timestamp> next_due = {};
    std::optional<Seconds> next_due_in_secs = {};
    std::optional<std::string> schedule = {};
    std::optional<std::string> connector = {};
    std::optional<std::string> flock = {};
    std::optional<std::string> description = {};
};
PASTOR_JSON(JobRow);

struct JobDescription : JobRow {
    std::string file = {};
    std::string logs = {};
    /// How many are taken, left, held and deferred.
    std::map<std::string, std::int64_t> items = {};
    std::vector<HeldItem> held = {};
    // Only a valid job has these five.
    IfSet<std::string> prompt = {};
    IfSet<std::optional<std::string>> repo = {};
    IfSet<int> max_tasks_per_run = {};
    IfSet<Name<Authors>> authors = {};
    IfSet<Name<Commenting>> comment = {};
    /// Of its latest task, if that was fanned out.
    IfSet<std::vector<ResultRow>> results = {};
};
PASTOR_JSON(JobDescription);

struct ForgottenItem {
    std::string job = {};
    std::string key = {};
};
PASTOR_JSON(ForgottenItem);

struct JobList {
    static constexpr const char* kName = "job.list";
    using Reply = std::vector<JobRow>;
};

struct JobDescribe {
    static constexpr const char* kName = "job.describe";
    static constexpr std::array kRequired{"name"};
    using Reply = JobDescription;
    std::string name = {};
};
PASTOR_JSON(JobDescribe);

struct JobRunNow {
    static constexpr const char* kName = "job.run";
    using Reply = std::vector<RunReport>;
    /// Without one, each job that is due.
    std::optional<std::string> name = {};
};
PASTOR_JSON(JobRunNow);

struct JobDryRun {
    static constexpr const char* kName = "job.dry_run";
    using Reply = std::vector<RunReport>;
    /// Without one, each job that is enabled.
    std::optional<std::string> name = {};
};
PASTOR_JSON(JobDryRun);

struct JobEnable {
    static constexpr const char* kName = "job.enable";
    static constexpr std::array kRequired{"name", "enabled"};
    using Reply = JobRow;
    std::string name = {};
    bool enabled = false;
};
PASTOR_JSON(JobEnable);

struct JobForget {
    static constexpr const char* kName = "job.forget";
    static constexpr std::array kRequired{"name", "key"};
    using Reply = ForgottenItem;
    std::string name = {};
    std::string key = {};
};
PASTOR_JSON(JobForget);

}  // namespace pastor::api
