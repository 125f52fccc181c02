#include "head/api/needs.hpp"

#include "head/api/jobs.hpp"
#include "head/views/needs.hpp"

namespace pastor {
namespace {

using api::NeedRow;
using Needs = std::vector<NeedRow>;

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
    for (const TaskId id : ledger.board().index.under_way()) {
        if (const Task& task = ledger.board().live.at(id);
            (task.block() || task.silent_since()) && ++count <= most) {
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
            needs.push_back(about(need_of_change(task.id, task.workspace.value().error.value()),
                                  task.title, task.request->repo));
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
    for (const auto& [name, why] : call.jobs.notifiers().errors()) {
        needs.push_back({"outbox", "notify." + name, "its buttons are not heard: " + why,
                         "pastor notify test " + name});
    }
    add_threads(call, most_of_a_kind, needs);
    add_finished_tasks(call.ledger, most_of_a_kind, needs);
    return needs;
}

}  // namespace pastor
