#include "core/api/task_row.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(SpecRow, agent, agent_args, repo, worktree, ref, branch, machine, tags, timeout_secs,
           allow, deny)
PASTOR_API(WorkspaceRow, task, machine, state, path, branch, base, tip, stat, remarks, disk_bytes,
           left, stays, kept_as, error, is_overlay, keeping, fetching)
PASTOR_API(ResourcesRow, task, machine, memory, memory_limit, cpu_percent, cpus, pids, pids_limit)
PASTOR_API(SummaryRow, round, outcome, text, source, at, title)
PASTOR_API(PullRow, url, number, state, draft, branch, base, head, ci, fails_on_base, conflict,
           follow, ended, rounds, follow_rounds, stands_back, waiting_comments, need, warnings,
           looked_at)
PASTOR_API(ApprovalRow, request, tool, detail, folder, rule, notes, expires_at)
PASTOR_API(CheckRow, command, passed, exit_code, round, base_passed)
PASTOR_API(ProofRow, findings, changed_tests, old_tests_pass, new_tests_pass_without_fix, error)
PASTOR_API(ReviewRow, task, agent, verdict, text, round, usage)
PASTOR_API(TaskRow, id, job, item, prompt, machine, pool_machine, flock, state, blocked_on, error,
           caveat, priority, queue_pos, started_by, retry_of, fan_out, model, profile, mode,
           isolation, interactive, has_terminal, fallback, provider, silent_since, title,
           description, description_from, agent_name, round, follow_ups, exit_code, created_at,
           started_at, finished_at, updated_at, age_secs, spec, workspace, resources, usage,
           summary, approval, role, workspace_id, pane_id, after, from, tries, stage, verified,
           checks_outdated, checks, proof, review, pull)

namespace {

SpecRow for_anyone(const SpecRow& whole) {
    SpecRow shown;
    PASTOR_API_SHOW(agent, agent_args, repo, worktree, ref, branch, machine, tags, timeout_secs,
                    allow, deny)
    return shown;
}

ResourcesRow for_anyone(const ResourcesRow& whole) {
    ResourcesRow shown;
    PASTOR_API_SHOW(task, machine, memory, memory_limit, cpu_percent, cpus, pids, pids_limit)
    return shown;
}

TaskRow for_anyone(const TaskRow& whole) {
    TaskRow shown;
    PASTOR_API_SHOW(id, job, machine, pool_machine, flock, state, blocked_on, error, caveat,
                    priority, queue_pos, started_by, retry_of, fan_out, model, profile, mode,
                    isolation, interactive, has_terminal, fallback, provider, silent_since,
                    description_from, agent_name, round, follow_ups, exit_code, created_at,
                    started_at, finished_at, updated_at, age_secs, usage, after, from, tries, stage,
                    verified, checks_outdated)
    shown.spec = for_anyone(whole.spec);
    if (whole.resources) {
        shown.resources = for_anyone(*whole.resources);
    }
    return shown;
}

WorkspaceRow for_agents(const WorkspaceRow& whole) {
    WorkspaceRow shown;
    PASTOR_API_SHOW(task, machine, state, path, branch, base, tip, stat, remarks, disk_bytes, left,
                    stays, kept_as, error)
    return shown;
}

ApprovalRow for_agents(const ApprovalRow& whole) {
    ApprovalRow shown;
    PASTOR_API_SHOW(request, tool, detail, folder, rule, notes, expires_at)
    return shown;
}

}  // namespace

SummaryRow for_connectors(const SummaryRow& whole) {
    SummaryRow shown;
    PASTOR_API_SHOW(round, outcome, source, at)
    return shown;
}

TaskRow for_connectors(const TaskRow& whole) {
    TaskRow shown = for_anyone(whole);
    if (whole.description_from != "prompt" && whole.description_from != "item") {
        PASTOR_API_SHOW(description)
    }
    if (whole.summary) {
        shown.summary = for_connectors(*whole.summary);
    }
    return shown;
}

TaskRow for_other_machines(const TaskRow& whole) {
    TaskRow shown = for_anyone(whole);
    PASTOR_API_SHOW(title, description)
    return shown;
}

SummaryRow for_agents(const SummaryRow& whole) {
    SummaryRow shown = for_connectors(whole);
    PASTOR_API_SHOW(text, title)
    return shown;
}

TaskRow for_agents(const TaskRow& whole) {
    TaskRow shown = for_other_machines(whole);
    PASTOR_API_SHOW(item, prompt, checks, proof, review)
    if (whole.workspace) {
        shown.workspace = for_agents(*whole.workspace);
    }
    if (whole.summary) {
        shown.summary = for_agents(*whole.summary);
    }
    if (whole.approval) {
        shown.approval = for_agents(*whole.approval);
    }
    return shown;
}

}  // namespace pastor::api
