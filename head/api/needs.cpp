#include "head/api/needs.hpp"

#include "core/tasks/summary.hpp"
#include "head/api/jobs.hpp"
#include "head/views/fleet.hpp"

namespace pastor {
namespace {

Json need(const std::string& kind, const std::string& subject, const std::string& text,
          const std::string& next, const Json& task = {}) {
    return {{"kind", kind}, {"subject", subject}, {"text", text}, {"next", next}, {"task", task}};
}

Json need_of_task(const Json& task) {
    const std::string name = task_name(task.at("id").get<TaskId>());
    const std::string error = text_at(task, "error");
    const std::string cause = text_at(task, "blocked_on");
    const auto of = [&](const std::string& kind, const std::string& text, const char* verb) {
        return need(kind, name, text, fmt::format("pastor task {} {}", verb, name), task["id"]);
    };
    if (cause == "approval") {
        return need(cause, name, error.substr(0, error.rfind("; answer with")), "pastor approvals",
                    task["id"]);
    }
    if (cause == "input") {
        return of(cause, text_at(task, "title"), "attach");
    }
    if (!cause.empty()) {
        return of(cause, error, cause == "question" ? "send" : "describe");
    }
    if (member(task, "finished_at").is_null()) {
        return of("silent", text_at(task, "caveat"), "read");
    }
    const std::string summary(first_line(text_at(member(task, "summary"), "text")));
    return of(is_incomplete(text_at(member(task, "summary"), "outcome")) && error.empty()
                  ? "partial"
                  : text_at(task, "state"),
              error.empty() ? clip(summary, 200) : error, "describe");
}

Json need_of_machine(const Json& machine) {
    const std::string name = text_at(machine, "name");
    return need("machine", name, text_at(machine, "error"), "pastor doctor --machine " + name);
}

Json need_of_pool(const std::string& name, const std::string& error) {
    return need("pool", name, error, "pastor pool list");
}

Json need_of_change(TaskId id, const std::string& error) {
    return need("not kept", task_name(id), error, "pastor task describe " + task_name(id), id);
}

Json need_of_account(const std::string& name, const std::string& why) {
    return need("login", name, why, "pastor account release " + shell_quote(name));
}

Json need_of_job(const std::string& name, const std::string& error) {
    return need("job", name, error, "pastor job describe " + name);
}

/// No list is cut without a line that says so.
void add_remainder(Json& needs, std::int64_t left_out, const char* subject, const char* what,
                   const char* next) {
    if (left_out > 0) {
        Json& line = needs.emplace_back(
            need("more", subject, fmt::format("{} more {}", left_out, what), next));
        line["count"] = left_out;
    }
}

void add_live_tasks(Ledger& ledger, int most, Json& needs) {
    int count = 0;
    for (const auto& [id, task] : ledger.board().live) {
        if ((task.block() || task.silent_since()) && ++count <= most) {
            needs.push_back(need_of_task(task_view(ledger, task, Prompt::brief)));
        }
    }
    add_remainder(needs, count - most, "tasks", "are blocked or silent", "pastor task list");
}

void add_outbox(JobStore& store, int most, Json& needs) {
    for (const OutboxEntry& entry : store.stuck_entries(most)) {
        needs.push_back(
            need("outbox", std::to_string(entry.id),
                 entry.error.value_or(fmt::format("a {} awaits your review", name_of(entry.kind))),
                 fmt::format("pastor outbox show {}", entry.id), entry.task));
    }
    auto counts = store.entry_counts();
    add_remainder(needs, counts["review"] + counts["failed"] - most, "outbox",
                  "await your review or have failed", "pastor outbox list");
}

void add_finished_tasks(Ledger& ledger, int most, Json& needs) {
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

Json present_needs(Call& call, int most_of_a_kind) {
    const Board& board = call.ledger.board();
    Json needs = Json::array();
    add_live_tasks(call.ledger, most_of_a_kind, needs);
    if (const Problem* error = call.config.error()) {
        needs.push_back(need("config", "config", to_string(*error), "pastor config check"));
    }
    for (const Machine& machine : board.config.machines) {
        if (const MachineState& state = board.state_of(machine.name); machine.pool && state.error) {
            needs.push_back(need_of_pool(machine.name, *state.error));
        } else if (state.channel >= Channel::lost) {
            needs.push_back(need_of_machine(machine_view(board, machine, {})));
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
    add_finished_tasks(call.ledger, most_of_a_kind, needs);
    return needs;
}

Json need_in(const Json& event, bool all) {
    const std::string type = text_at(event, "type");
    const Json& task = member(event, "task");
    const Json& detail = member(event, "detail");
    const std::string outcome = text_at(member(task, "summary"), "outcome");
    const bool has_changes = member(member(task, "workspace"), "state") == "changed";
    if (contains(std::array{"task.blocked", "task.failed", "task.stale", "task.silent"}, type) ||
        (type == "task.done" && (all || is_incomplete(outcome) || has_changes))) {
        return need_of_task(task);
    }
    if (type == "machine.lost") {
        return need_of_machine(event["machine"]);
    }
    if (type == "account.held" && member(detail, "cause") != "limit") {
        return need_of_account(text_at(detail, "account"), text_at(detail, "why"));
    }
    if (type == "job.failed" || type == "connector.finish_failed") {
        return need_of_job(text_at(event, "job"), text_at(detail, "error"));
    }
    if (type == "pool.failed") {
        return need_of_pool(text_at(detail, "pool"), text_at(detail, "error"));
    }
    if (type == "task.not_kept") {
        return need_of_change(task.at("id").get<TaskId>(), text_at(detail, "error"));
    }
    if (type == "outbox.review" || type == "outbox.failed") {
        const std::string why = text_at(detail, "why") + text_at(detail, "error");
        return need("outbox",
                    task.is_null() ? text_at(event, "job") : task_name(task["id"].get<TaskId>()),
                    why.empty() ? "something awaits your review" : why, "pastor outbox list",
                    member(task, "id"));
    }
    return {};
}

}  // namespace pastor
