#include "head/outbox/hooks.hpp"

#include "core/base/json.hpp"
#include "head/state/outbox.hpp"

namespace pastor {
namespace {

/// What a connector may know of a task that is not its own.
Json without_text(Json record) {
    Json& task = record["task"];
    task.update({{"item", nullptr}, {"prompt", ""}, {"title", ""}});
    task.erase("approval");
    task.erase("workspace");
    if (task["description_from"] == "prompt" || task["description_from"] == "item") {
        task["description"] = "";
    }
    for (Json* holder : {&record, &task}) {
        if (holder->contains("summary")) {
            (*holder)["summary"]["text"] = "";
        }
    }
    return record;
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
            entry.input = json_line(own || task.is_null() ? record : without_text(record));
            outbox::add(ledger, std::move(entry));
        }
    }
}

}  // namespace pastor
