#include "core/api/job.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(JobRow, name, valid, enabled, error, problems, running, last_run_at, last_run_secs_ago,
           last_result, next_due, next_due_in_secs, schedule, connector, flock, description)
PASTOR_API_EXTENDS(JobDescription, JobRow, file, logs, items, held, prompt, repo, max_tasks_per_run,
                   authors, comment, results)
PASTOR_API(ForgottenItem, job, key)
PASTOR_API(JobDescribe, name)
PASTOR_API(JobRunNow, name)
PASTOR_API(JobDryRun, name)
PASTOR_API(JobEnable, name, enabled)
PASTOR_API(JobForget, name, key)

}  // namespace pastor::api
