#include "core/tasks/task_json.hpp"

#include "core/base/json.hpp"

namespace pastor {

// These names are the stored format: add to them, but never rename one.
PASTOR_JSON_FIELDS(FanOut, first, last)

namespace own_fields {
PASTOR_JSON_SET_FIELDS(Task, id, job, request, title, description, started_by, retry_of, fan_out,
                       visit, flock, priority, priority_from, status, round, last_round, machine,
                       lease, conversation, workspace, summary, usage, written_off, waits,
                       created_at, updated_at, started_at, tries, after, from, is_released, start,
                       handover, has_saved_conversation, verification)
}  // namespace own_fields

namespace shared_fields {
PASTOR_JSON_FIELDS(Task, setup, standing_denies, standing_asks)

bool are_equal(const Task& one, const Task& other) {
    return one.setup == other.setup && one.standing_denies == other.standing_denies &&
           one.standing_asks == other.standing_asks;
}
}  // namespace shared_fields

void to_json(Json& json, const Task& value) {
    own_fields::to_json(json, value);
    shared_fields::to_json(json, value);
}

void from_json(const Json& json, Task& value) {
    own_fields::from_json(json, value);
    shared_fields::from_json(json, value);
}

std::string task_line(const Task& task) {
    // On the heap, since thread-local storage costs every thread its size.
    thread_local const auto last = std::make_unique<Task>();
    thread_local std::string shared;
    if (shared.empty() || !shared_fields::are_equal(task, *last)) {
        Json fields;
        shared_fields::to_json(fields, task);
        shared = json_line(fields);
        shared.replace(shared.rfind('}'), std::string::npos, ",");
        *last = task;
    }
    Json own;
    own_fields::to_json(own, task);
    return json_line(own).replace(0, 1, shared);
}

}  // namespace pastor
