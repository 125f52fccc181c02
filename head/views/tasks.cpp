#include "head/views/tasks.hpp"

#include "core/base/json.hpp"
#include "core/base/overloaded.hpp"
#include "core/routing/queue.hpp"
#include "head/state/leases.hpp"
#include "head/state/planning.hpp"
#include "head/views/pulls.hpp"
#include "head/views/verification.hpp"

namespace pastor {
namespace {

api::SpecRow spec_view(const Task& task) {
    const Setup& setup = *task.setup;
    api::SpecRow spec{.agent = setup.agent,
                      .agent_args = setup.agent_args,
                      .repo = task.request->repo,
                      .worktree = setup.containment.level == Isolation::worktree,
                      .ref = task.request->ref,
                      .branch = task.request->branch,
                      .machine = task.request->machine,
                      .tags = task.request->tags,
                      .timeout_secs = setup.timeout};
    if (!setup.lists.allow.empty()) {
        spec.allow = patterns_of(setup.lists.allow);
    }
    if (!setup.lists.deny.empty()) {
        spec.deny = patterns_of(setup.lists.deny);
    }
    return spec;
}

api::ResourcesRow resources_view(const Task& task, const Gauge& gauge) {
    const Sandbox& limits = task.setup->containment.sandbox;
    return {.task = task.id,
            .machine = task.machine,
            .memory = gauge.memory,
            .memory_limit = limits.memory,
            .cpu_percent = gauge.cpu_percent,
            .cpus = limits.cpus,
            .pids = gauge.pids,
            .pids_limit = limits.pids};
}

/// Where the head's word on a task is not the whole truth, because its machine is out of reach.
std::optional<std::string> caveat_of(const Board& board, const Task& task) {
    if (task.stopping()) {
        return fmt::format("{} has yet to confirm that it stopped", task.machine.value());
    }
    if (task.placed() && board.state_of(task.host()).channel >= Channel::lost) {
        return fmt::format("{} is not connected; this is the last that was heard", *task.machine);
    }
    if (task.silent_since()) {
        return "silent since " + format_time(*task.silent_since());
    }
    return why_unverified(task);
}

}  // namespace

std::optional<api::Timestamp> time_view(const std::optional<Time>& time) {
    return time ? std::optional(format_time(*time)) : std::nullopt;
}

api::SummaryRow summary_view(const Summary& summary) {
    api::SummaryRow view{summary.round, summary.outcome, summary.text, summary.source,
                         format_time(summary.at)};
    if (!summary.title.empty()) {
        view.title = summary.title;
    }
    return view;
}

api::RoundRow round_view(const Round& round) {
    api::RoundRow view{
        .number = round.number,
        .kind = round.kind,
        .cause = round.cause,
        .machine = round.machine,
        .queued_at = round.queued_at == Time{} ? std::nullopt : time_view(round.queued_at),
        .started_at = time_view(round.started_at),
        .exit_code = round.exit_code,
        .usage = round.usage};
    if (round.kind == RoundKind::check) {
        view.subject = round.subject;
    }
    if (round.end) {
        view.ended_at = format_time(round.end->at);
        view.state = round.end->state;
        view.error = round.end->error;
        if (round.started_at) {
            view.duration_secs = seconds_between(*round.started_at, round.end->at);
        }
    }
    return view;
}

api::WorkspaceRow workspace_view(const Board& board, const Task& task) {
    const Workspace& workspace = task.workspace.value();
    const bool is_there = leases::has_machine(board, task);
    // Git indents each of its lines.
    Strings remarks = split(workspace.changes.stat, '\n');
    std::erase_if(remarks, [](const std::string& line) { return line.starts_with(' '); });
    Strings left = workspace.left;
    if (workspace.removal_error) {
        left.push_back("Its workspace could not be removed, which pastor will try again: " +
                       *workspace.removal_error);
    }
    return {.task = task.id,
            .machine = task.machine,
            .state = workspace.state,
            .path = is_there ? std::optional(workspace.checkout.path) : std::nullopt,
            .branch = task.branch(),
            .base = workspace.checkout.base,
            .tip = workspace.changes.tip,
            .stat = workspace.changes.stat,
            .remarks = remarks,
            .disk_bytes = workspace.is_held() && is_there ? workspace.changes.disk_bytes : 0,
            .left = left,
            .stays = workspace.stays,
            .kept_as = workspace.kept_as,
            .error = workspace.error,
            .is_overlay = workspace.checkout.is_overlay,
            .keeping = workspace.pending && workspace.pending->branch,
            .fetching = workspace.pending && !workspace.pending->branch};
}

std::vector<api::ResourcesRow> sandboxes_view(const Ledger& ledger) {
    std::vector<api::ResourcesRow> rows;
    for (const auto& [id, gauge] : ledger.gauges()) {
        if (const Task* task = ledger.board().live.find(id)) {
            rows.push_back(resources_view(*task, gauge));
        }
    }
    return rows;
}

api::ApprovalRow approval_view(const event::Asked& asked) {
    return {.request = asked.request,
            .tool = asked.tool,
            .detail = asked.detail,
            .folder = asked.folder,
            .rule = asked.rule,
            .notes = asked.notes,
            .expires_at = format_time(asked.expires_at)};
}

Json item_view(Store& store, TaskId task, Prompt prompt) {
    const auto source = store.source(task);
    Json item = source ? parse_json(source->item) : Json();
    for (Json& field : item) {
        if (prompt == Prompt::brief && field.is_string()) {
            field = first_chars(field.get<std::string>(), kBriefPromptChars);
        }
    }
    return item;
}

api::TaskRow task_view(Ledger& ledger, const Task& task, Prompt prompt) {
    api::TaskRow view{
        .id = task.id,
        .job = task.job,
        .item = item_view(ledger.store(), task.id, prompt),
        .prompt = ledger.store().prompt(
            task.id, 1, prompt == Prompt::whole ? kMaxPromptBytes : kBriefPromptChars),
        .machine = task.machine,
        .pool_machine = task.lease,
        .flock = task.flock,
        .state = task.state(),
        .blocked_on = task.block(),
        .error = task.error(),
        .caveat = caveat_of(ledger.board(), task),
        .priority = task.priority,
        .queue_pos = position_in_queue(ledger.board(), task, ledger.now()),
        .started_by = task.started_by,
        .retry_of = task.retry_of,
        .fan_out = task.fan_out,
        .model = task.setup->model,
        .profile = task.setup->profile,
        .mode = task.setup->mode,
        .isolation = task.setup->containment.level,
        .interactive = task.setup->interactive,
        .has_terminal = has_terminal(task),
        .fallback = task.setup->fallback,
        .provider = task.setup->provider,
        .silent_since = time_view(task.silent_since()),
        .title = task.title,
        .description = task.description.value_or(task.title),
        .description_from =
            task.description ? task.request->origin : (task.job == kManualJob ? "prompt" : "item"),
        .agent_name = task.setup->agent,
        .round = task.round.number,
        .follow_ups = task.last_round - task.round.number,
        .exit_code = task.round.exit_code,
        .created_at = format_time(task.created_at),
        .started_at = time_view(task.started_at),
        .finished_at = time_view(task.finished_at()),
        .updated_at = format_time(task.updated_at),
        .age_secs = seconds_between(task.created_at, ledger.now()),
        .spec = spec_view(task),
        .after = task.after,
        .from = task.from,
        .tries = task.tries,
    };
    add_verification(view, task);
    view.pull = pull_view(ledger, task);
    if (std::holds_alternative<status::AwaitingReview>(task.status)) {
        view.stage = RoundKind::review;
    } else if (!task.finished() && task.round.kind == RoundKind::check) {
        view.stage = RoundKind::check;
    }
    if (task.workspace) {
        view.workspace = workspace_view(ledger.board(), task);
    }
    if (const auto gauge = ledger.gauges().find(task.id); gauge != ledger.gauges().end()) {
        view.resources = resources_view(task, gauge->second);
    }
    if (task.usage) {
        view.usage = *task.usage;
    }
    if (task.summary) {
        view.summary = summary_view(*task.summary);
    }
    for (const auto& approval : task.approvals()) {
        if (approval.awaits_person() && !view.approval) {
            view.approval = approval_view(approval.asked);
        }
    }
    return view;
}

std::vector<api::ResultRow> fan_out_view(Ledger& ledger, const FanOut& fan_out) {
    using Result = api::ResultRow::Result;
    std::vector<api::ResultRow> rows;
    for (TaskId id = fan_out.first; id <= fan_out.last; ++id) {
        if (const auto task = ledger.store().task(id)) {
            const bool said = task->summary && task->summary->is_handed_in();
            const Result result = task->has_passed() ? Result::pass : Result::fail;
            rows.push_back({.id = id,
                            .machine = task->machine ? task->machine : task->request->machine,
                            .state = task->state(),
                            .result = task->finished() ? result : Result::pending,
                            .note = said && !task->error()
                                        ? clip(first_line(task->summary->text), 200)
                                        : task->error()});
        }
    }
    return rows;
}

std::optional<std::string> reason_of(const Verdict& verdict) {
    using Reason = std::optional<std::string>;
    return std::visit(Overloaded{
                          [](const verdict::Place&) -> Reason { return {}; },
                          [](const verdict::Wait& wait) -> Reason { return wait.why; },
                          [](const verdict::NeedTrust& need) -> Reason {
                              return "the repo is not trusted on " + join(need.machines, ", ");
                          },
                          [](const verdict::Refuse& refuse) -> Reason { return refuse.why; },
                      },
                      verdict);
}

}  // namespace pastor
