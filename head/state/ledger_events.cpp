#include "core/base/json.hpp"
#include "head/state/ledger.hpp"
#include "head/views/fleet.hpp"
#include "head/views/tasks.hpp"

namespace pastor {

void Ledger::record_step(EventType type, const Task& task) {
    Json detail;
    if (type == EventType::task_blocked) {
        detail = {{"question", task.error()}};
    } else if (type == EventType::task_not_kept) {
        detail = {{"error", task.workspace.value().error}};
    }
    record(type, task, std::move(detail));
}

void Ledger::record(EventType type, const Task& task, Json detail) {
    Json event{{"type", type},
               {"task", task_view(*this, task, Prompt::brief)},
               {"job", task.job},
               {"machine", nullptr}};
    if (!detail.is_null()) {
        event["detail"] = std::move(detail);
    }
    if (task.setup->model) {
        event["model"] = task.setup->model;
    }
    if (task.finished() && task.summary) {
        event["summary"] = summary_view(*task.summary);
    }
    add_event(task.id, std::move(event));
}

void Ledger::record_machine(EventType type, const std::string& machine) {
    if (const Machine* known = config().find_machine(machine)) {
        add_event({}, {{"type", type},
                       {"task", nullptr},
                       {"job", nullptr},
                       {"machine", machine_view(board_, *known, board_.index.load(machine))}});
    }
}

void Ledger::record_job(EventType type, const std::optional<std::string>& job, Json detail) {
    add_event({}, {{"type", type},
                   {"task", nullptr},
                   {"job", job},
                   {"machine", nullptr},
                   {"detail", std::move(detail)}});
}

void Ledger::record_lease(EventType type, const Lease& lease,
                          const std::optional<std::string>& error) {
    const Json detail{
        {"pool", lease.pool}, {"machine", lease.name}, {"task", lease.task}, {"error", error}};
    add_event(lease.task, {{"type", type},
                           {"task", nullptr},
                           {"job", nullptr},
                           {"machine", nullptr},
                           {"detail", detail}});
}

void Ledger::add_event(std::optional<TaskId> task, Json record) {
    record["at"] = format_time(now_);
    std::string line = json_line(record);
    const std::int64_t seq = store_.add_event(task, line);
    record["seq"] = seq;
    // Spliced in, since printing the record again would be a tenth of the head's work on a task.
    effects_.events.push_back(std::move(line.insert(1, fmt::format("\"seq\":{},", seq))));
    on_event(record);
}

}  // namespace pastor
