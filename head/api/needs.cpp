#include "head/api/needs.hpp"

#include "core/tasks/summary.hpp"
#include "head/api/jobs.hpp"

namespace pastor {
namespace {

using api::NeedRow;
using Needs = std::vector<NeedRow>;

bool left_work_undone(const api::TaskRow& task) {
    return task.summary && is_incomplete(task.summary->outcome.text);
}

NeedRow need_of_task(const api::TaskRow& task) {
    const std::string name = task_name(task.id);
    const std::string error = task.error.value_or("");
    const auto of = [&](const std::string& kind, const std::string& text, const char* verb) {
        return NeedRow{kind, name, text, fmt::format("pastor task {} {}", verb, name), task.id};
    };
    if (const auto& cause = task.blocked_on) {
        if (*cause == Block::approval && task.approval) {
            Approval approval;
            approval.asked.tool = task.approval->tool;
            approval.asked.detail = task.approval->detail;
            return {cause->text, name, describe(approval), "pastor approvals", task.id};
        }
        if (*cause == Block::input) {
            return of(cause->text, task.title, "attach");
        }
        return of(cause->text, error, *cause == Block::question ? "send" : "describe");
    }
    if (!task.finished_at) {
        return of("silent", task.caveat.value_or(""), "read");
    }
    if (!error.empty()) {
        return of(task.state.text, error, "describe");
    }
    if (task.proof && !task.proof->findings.empty()) {
        return of(task.state.text, join(task.proof->findings, "; "), "describe");
    }
    return of(left_work_undone(task) ? "partial" : task.state.text,
              task.summary ? clip(first_line(task.summary->text), 200) : "", "describe");
}

NeedRow need_of_machine(const std::string& name, const std::string& error) {
    return {"machine", name, error, "pastor doctor --machine " + name};
}

NeedRow need_of_pool(const std::string& name, const std::string& error) {
    return {"pool", name, error, "pastor pool list"};
}

NeedRow need_of_change(TaskId id, const std::string& error) {
    return {"not kept", task_name(id), error, "pastor task describe " + task_name(id), id};
}

NeedRow need_of_account(const std::string& name, const std::string& why) {
    return {"login", name, why, "pastor account release " + shell_quote(name)};
}

NeedRow need_of_job(const std::string& name, const std::string& error) {
    return {"job", name, error, "pastor job describe " + name};
}

NeedRow need_of_thread(std::optional<TaskId> task, const std::string& url, const std::string& why) {
    return {"follow", task ? task_name(*task) : url, task ? fmt::format("{}: {}", url, why) : why,
            task ? "pastor task describe " + task_name(*task) : "pastor job list", task};
}

NeedRow need_of_outbox(const api::EventRow& event, const std::string& why) {
    return {"outbox", event.task ? task_name(event.task->id) : event.job.value_or(""),
            why.empty() ? "something awaits your review" : why, "pastor outbox list",
            event.task ? std::optional(event.task->id) : std::nullopt};
}

/// No list is cut without a line that says so.
void add_remainder(Needs& needs, std::int64_t left_out, const char* subject, const char* what,
                   const char* next) {
    if (left_out > 0) {
        needs.push_back(
            {"more", subject, fmt::format("{} more {}", left_out, what), next, {}, left_out});
    }
}

void add_live_tasks(Ledger& ledger, int most, Needs& needs) {
    int count = 0;
    for (const auto& [id, task] : ledger.board().live) {
        if ((task.block() || task.silent_since()) && ++count <= most) {
            needs.push_back(need_of_task(task_view(ledger, task, Prompt::brief)));
        }
    }
    add_remainder(needs, count - most, "tasks", "are blocked or silent", "pastor task list");
}

void add_outbox(JobStore& store, int most, Needs& needs) {
    for (const OutboxEntry& entry : store.stuck_entries(most)) {
        needs.push_back(
            {"outbox", std::to_string(entry.id),
             entry.error.value_or(fmt::format("a {} awaits your review", name_of(entry.kind))),
             fmt::format("pastor outbox show {}", entry.id), entry.task});
    }
    auto counts = store.entry_counts();
    add_remainder(needs, counts["review"] + counts["failed"] - most, "outbox",
                  "await your review or have failed", "pastor outbox list");
}

void add_threads(Call& call, int most, Needs& needs) {
    int count = 0;
    for (const Thread& thread : call.ledger.threads().watched()) {
        if (thread.need && ++count <= most) {
            const bool has_task = call.ledger.store().has_task(thread.task);
            needs.push_back(need_of_thread(has_task ? std::optional(thread.task) : std::nullopt,
                                           thread.url, *thread.need));
        }
    }
    add_remainder(needs, count - most, "pull requests", "need a person", "pastor task list --all");
    if (const auto& error = call.jobs.polls().error()) {
        needs.push_back({"follow", "head", *error, "pastor doctor"});
    }
}

void add_finished_tasks(Ledger& ledger, int most, Needs& needs) {
    Store& store = ledger.store();
    int count = 0;
    for (const Task& task : store.not_kept()) {
        if (++count <= most) {
            needs.push_back(need_of_change(task.id, task.workspace.value().error.value()));
        }
    }
    add_remainder(needs, count - most, "changes", "could not be kept", "pastor task list --all");
    for (const Task& task : store.troubled({}, most)) {
        needs.push_back(need_of_task(task_view(ledger, task, Prompt::brief)));
    }
    add_remainder(needs, store.troubled_count() - most, "inbox",
                  "unread tasks failed or left work undone", "pastor inbox");
}

}  // namespace

Needs present_needs(Call& call, int most_of_a_kind) {
    const Board& board = call.ledger.board();
    Needs needs;
    add_live_tasks(call.ledger, most_of_a_kind, needs);
    if (const Problem* error = call.config.error()) {
        needs.push_back({"config", "config", to_string(*error), "pastor config check"});
    }
    for (const Machine& machine : board.config.machines) {
        if (const MachineState& state = board.state_of(machine.name); machine.pool && state.error) {
            needs.push_back(need_of_pool(machine.name, *state.error));
        } else if (state.channel >= Channel::lost) {
            needs.push_back(need_of_machine(machine.name, state.error.value_or("")));
        }
    }
    for (const auto& [name, lease] : board.leases) {
        if (lease.error) {
            needs.push_back(need_of_pool(name, *lease.error));
        }
    }
    for (const auto& [name, hold] : board.accounts.holds) {
        if (hold.cause != Hold::Cause::limit) {
            needs.push_back(need_of_account(name, hold.why));
        }
    }
    for (const api::JobRow& job : api::job_list(call)) {
        if (job.error) {
            needs.push_back(need_of_job(job.name, *job.error));
        }
    }
    add_outbox(call.ledger.job_store(), most_of_a_kind, needs);
    add_threads(call, most_of_a_kind, needs);
    add_finished_tasks(call.ledger, most_of_a_kind, needs);
    return needs;
}

std::optional<NeedRow> need_in(const api::EventRow& event, bool all) {
    const auto error = [&] { return event.detail.get<api::ErrorDetail>().error.value_or(""); };
    switch (from_name<EventType>(event.type.text).value()) {
        case EventType::task_blocked:
        case EventType::task_failed:
        case EventType::task_stale:
        case EventType::task_silent:
            return need_of_task(event.task.value());
        case EventType::task_done:
            if (const api::TaskRow& task = event.task.value();
                all || left_work_undone(task) ||
                (task.workspace && task.workspace->state == Workspace::State::changed)) {
                return need_of_task(task);
            }
            break;
        case EventType::task_not_kept:
            return need_of_change(event.task.value().id, error());
        case EventType::machine_lost:
            return need_of_machine(text_at(event.machine, "name"), text_at(event.machine, "error"));
        case EventType::account_held:
            if (const auto hold = event.detail.get<api::HoldDetail>();
                hold.cause != Hold::Cause::limit) {
                return need_of_account(hold.account, hold.why);
            }
            break;
        case EventType::job_failed:
        case EventType::connector_finish_failed:
            return need_of_job(event.job.value_or(""), error());
        case EventType::pool_failed:
            return need_of_pool(event.detail.get<api::PoolDetail>().pool, error());
        case EventType::outbox_review:
            return need_of_outbox(event, event.detail.get<api::ReviewDetail>().why.value_or(""));
        case EventType::outbox_failed:
            return need_of_outbox(event, error());
        case EventType::follow_stalled:
            return need_of_thread(event.task ? std::optional(event.task->id) : std::nullopt,
                                  text_at(event.detail, "url"), error());
        case EventType::pull_opened:
        case EventType::pull_merged:
        case EventType::pull_closed:
        case EventType::task_queued:
        case EventType::task_running:
        case EventType::task_waiting:
        case EventType::task_closed:
        case EventType::task_input:
        case EventType::task_trusted:
        case EventType::task_approved:
        case EventType::task_refused:
        case EventType::task_kept:
        case EventType::task_discarded:
        case EventType::machine_connected:
        case EventType::pool_created:
        case EventType::pool_destroyed:
        case EventType::each_finished:
            break;
    }
    return std::nullopt;
}

}  // namespace pastor
