#include "core/api/task_queries.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(TaskPage, tasks, before, more_queued, more_unread)
PASTOR_API(TaskList, all, states, flock, machine, job, before, short_queue, short_unread, brief)
PASTOR_API_EXTENDS(TaskSearch, TaskList, grep, repo, since, unkept, limit)
PASTOR_API(EnforcementRow, restriction, by, gap)
PASTOR_API_EXTENDS(TaskPlan, TaskRow, kind, origins, settings, rules, risky_list, limits,
                   agent_version, warnings, writable, approvals, approval_timeout_secs, guard,
                   pass_env, no_touch, sandbox, enforcement, argv, env, summary_policy, why)
PASTOR_API(RoundRow, number, kind, cause, subject, machine, queued_at, started_at, ended_at,
           duration_secs, state, error, exit_code, usage)
PASTOR_API_EXTENDS(TaskDescription, TaskPlan, summaries, rounds, pane)
PASTOR_API(OwnDescription, id, state, job, flock, machine, agent, profile, mode, isolation, repo,
           timeout, round, rules)
PASTOR_API(TaskDescribe, id, peek, brief)
PASTOR_API(TaskOutput, id, state, text)
PASTOR_API(TaskRead, id, lines, peek)
PASTOR_API(ResultRow, id, machine, state, result, note)
PASTOR_API(TaskResults, id)

namespace {

RoundRow round_for_agents(const RoundRow& whole) {
    RoundRow shown;
    PASTOR_API_SHOW(number, kind, cause, subject, machine, queued_at, started_at, ended_at,
                    duration_secs, state, error, exit_code, usage)
    return shown;
}

}  // namespace

TaskPage for_agents(const TaskPage& whole) {
    TaskPage shown;
    PASTOR_API_SHOW(before, more_queued, more_unread)
    for (const TaskRow& task : whole.tasks) {
        shown.tasks.push_back(for_agents(task));
    }
    return shown;
}

TaskDescription for_agents(const TaskDescription& whole) {
    TaskDescription shown{{for_agents(static_cast<const TaskRow&>(whole))}};
    PASTOR_API_SHOW(kind, origins, rules, risky_list, limits, agent_version, warnings, writable,
                    approvals, approval_timeout_secs, guard, pass_env, no_touch, sandbox,
                    enforcement, argv, env, summary_policy, why, pane)
    for (const SummaryRow& summary : whole.summaries) {
        shown.summaries.push_back(for_agents(summary));
    }
    for (const RoundRow& round : whole.rounds) {
        shown.rounds.push_back(round_for_agents(round));
    }
    return shown;
}

TaskOutput for_agents(const TaskOutput& whole) {
    TaskOutput shown;
    PASTOR_API_SHOW(id, state, text)
    return shown;
}

}  // namespace pastor::api
