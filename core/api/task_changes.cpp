#include "core/api/task_changes.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(TaskRun, request, prompt, description, token, brief, attachments, repo_name, is_in_repo,
           after, from, adopt)
PASTOR_API(Adoption, number, to, origin)
PASTOR_API_EXTENDS(TaskRunSpread, TaskRun, repos, tries, agents, models)
PASTOR_API_EXTENDS(TaskRunBatch, TaskRun, entries, file)
PASTOR_API_EXTENDS(DryRunPlan, TaskPlan, id, dry_run, matching_machines)
PASTOR_API(TaskRetry, id, token, brief)
PASTOR_API(TaskSend, id, text, keys, now, brief, token)
PASTOR_API(TaskSandbox, id, brief)
PASTOR_API(TaskTrust, id, machine)
PASTOR_API(TaskResume, id, timeout, limits, brief)
PASTOR_API(TaskAnswer, id, allow, request, reason, brief)
PASTOR_API(TaskDone, id, summary, brief, verdict, title)
PASTOR_API(TaskPriority, id, priority, brief)
PASTOR_API(TaskClose, id, brief)
PASTOR_API(ClosedTasks, closed)
PASTOR_API(TaskCloseUnfinished, ranges)

}  // namespace pastor::api
