#include "head/outbox/hooks.hpp"

#include "core/api/task_row.hpp"
#include "head/state/outbox.hpp"

namespace pastor {
namespace {

/// What a connector may know of an event about a task that is not its own.
Json for_other_connectors(const Json& record) {
    Json shown{{"task", for_connectors(record["task"].get<api::TaskRow>())}};
    for (const char* key : {"seq", "at", "type", "job", "machine", "model", "detail"}) {
        if (record.contains(key)) {
            shown[key] = record[key];
        }
    }
    if (record.contains("summary")) {
        shown["summary"] = for_connectors(record["summary"].get<api::SummaryRow>());
    }
    return shown;
}

}  // namespace

void queue_hooks(Ledger& ledger, const JobCatalog& catalog, const Json& record) {
    const Json& task = record["task"];
    for (const auto& [id, connector] : catalog.connectors()) {
        for (const Hook& hook : connector.hooks) {
            const auto job = catalog.job(text_at(record, "job"));
            const bool own = job && job->connector == id;
            if (!contains(hook.on, text_at(record, "type")) ||
                (hook.only_own && !own && !record["job"].is_null())) {
                continue;
            }
            OutboxEntry entry;
            entry.kind = OutboxKind::hook;
            entry.connector = id;
            entry.hook = hook.step.command;
            entry.job = own ? std::optional(job->name) : std::nullopt;
            entry.task = member(task, "id").get<std::optional<TaskId>>();
            entry.input = json_line(own || task.is_null() ? record : for_other_connectors(record));
            outbox::add(ledger, std::move(entry));
        }
    }
}

}  // namespace pastor
