#include "core/api/events.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

void Ledger::record_step(EventType type, const Task& task) {
    Json detail;
    if (type == EventType::task_blocked) {
        detail = {{"question", task.error()}};
    } else if (type == EventType::task_not_kept) {
        detail = api::ErrorDetail{task.workspace.value().error};
    }
    record(type, task, detail);
}

void Ledger::record(EventType type, const Task& task, const Json& detail) {
    recorder(
        {.type = type, .task = &task, .job = task.job, .filed_under = task.id, .detail = detail});
}

void Ledger::record_machine(EventType type, const std::string& machine) {
    if (const Machine* known = config().find_machine(machine)) {
        recorder({.type = type, .machine = known, .detail = Json()});
    }
}

void Ledger::record_job(EventType type, const std::optional<std::string>& job, const Json& detail) {
    recorder({.type = type, .job = job, .detail = detail});
}

void Ledger::record_lease(EventType type, const Lease& lease,
                          const std::optional<std::string>& error) {
    const Json detail = api::PoolDetail{lease.pool, lease.name, lease.task, error};
    recorder({.type = type, .filed_under = lease.task, .detail = detail});
}

void Ledger::publish(std::int64_t seq, Json& record) {
    // A line begins with its number, though the other keys are sorted.
    effects_.events.push_back(json_line(record).insert(1, fmt::format("\"seq\":{},", seq)));
    record["seq"] = seq;
    on_event(record);
    record.erase("seq");
}

}  // namespace pastor
