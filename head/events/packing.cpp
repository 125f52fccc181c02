#include "head/events/packing.hpp"

#include "core/base/json.hpp"
#include "core/events/change.hpp"
#include "head/views/tasks.hpp"

namespace pastor {

Json take_text(Json& record) {
    static const auto fields = [] {
        std::vector<Json::json_pointer> pointers;
        for (const char* path : {"/task/prompt",
                                 "/task/title",
                                 "/task/description",
                                 "/task/error",
                                 "/task/summary/text",
                                 "/task/summary/title",
                                 "/task/review/text",
                                 "/task/proof/error",
                                 "/task/pull/need",
                                 "/task/approval/detail",
                                 "/task/approval/notes",
                                 "/task/workspace/stat",
                                 "/task/workspace/remarks",
                                 "/task/workspace/error",
                                 "/summary/text",
                                 "/summary/title",
                                 "/detail/question",
                                 "/detail/error",
                                 "/detail/why",
                                 "/detail/keys"}) {
            pointers.emplace_back(path);
        }
        return pointers;
    }();
    Json text = Json::object();
    for (const Json::json_pointer& path : fields) {
        if (record.contains(path) && !record[path].is_null()) {
            Json& field = record[path];
            text[path] = std::exchange(field, Json(field.type()));
        }
    }
    return text;
}

void strip_record(Json& record) {
    Json& task = record["task"];
    task.erase("id");
    task.erase("prompt");
    task.erase("item");
    if (task["updated_at"] == record["at"]) {
        task.erase("updated_at");
    }
    if (record.contains("summary") && record["summary"] == member(task, "summary")) {
        record["summary"] = true;
    }
}

void restore_record(Store& store, TaskId task, Json& record) {
    Json& row = record["task"];
    row["id"] = task;
    row["prompt"] = store.prompt(task, 1, kBriefPromptChars);
    row["item"] = item_view(store, task, Prompt::brief);
    row.emplace("updated_at", record["at"]);
    if (member(record, "summary") == true) {
        record["summary"] = row["summary"];
    }
}

Json template_of(Json record) {
    for (const char* key : {"at", "detail", "summary"}) {
        record.erase(key);
    }
    Json& task = record["task"];
    for (const char* key :
         {"created_at", "updated_at", "workspace", "resources", "usage", "summary", "approval"}) {
        task.erase(key);
    }
    for (const char* key : {"started_at", "finished_at", "silent_since", "caveat", "queue_pos",
                            "retry_of", "fan_out", "pool_machine"}) {
        task[key] = nullptr;
    }
    task["age_secs"] = 0;
    task["spec"]["ref"] = task["spec"]["branch"] = nullptr;
    return record;
}

void advance_record(Json& record, const StoredEvent& event) {
    if (event.is_whole()) {
        record = nullptr;  // No event builds on such a one.
        return;
    }
    if (event.base) {
        record = parse_json(*event.base);
    }
    apply_change(record, parse_json(event.change));
}

}  // namespace pastor
