#include "head/api/operation.hpp"
#include "head/log/log.hpp"

namespace pastor::api {
namespace {

/// Set once the events of tasks that release 1.0.0 pruned have lost their text too.
constexpr const char* kSweptKey = "pruned_events_swept";

/// Empties each field that may quote a prompt or output. Every field keeps its type.
void erase_text(Json& event) {
    for (const char* path :
         {"/task/prompt", "/task/title", "/task/description", "/task/error", "/task/summary/text",
          "/task/approval/detail", "/task/workspace/stat", "/task/workspace/error", "/summary/text",
          "/detail/question", "/detail/error", "/detail/why"}) {
        if (const Json::json_pointer field(path);
            event.contains(field) && event[field].is_string()) {
            event[field] = "";
        }
    }
    for (const char* path : {"/task/approval/notes", "/task/workspace/remarks", "/detail/keys"}) {
        if (const Json::json_pointer field(path); event.contains(field)) {
            event[field] = Json::array();
        }
    }
    event["task"]["item"] = nullptr;
}

/// The event's line, with no text if its task has been pruned.
std::string without_pruned_text(Store& store, const std::string& line) {
    Json event = parse_json(line);
    const Json& task = member(event, "task");
    if (task.is_null() || store.has_task(count_at(task, "id"))) {
        return line;
    }
    erase_text(event);
    return json_line(event);
}

void erase_from_events(Store& store, std::vector<TaskId> pruned) {
    if (!store.meta(kSweptKey)) {
        pruned = store.pruned_with_events();
        store.set_meta(kSweptKey, "1");
    }
    for (const TaskId id : pruned) {
        for (const Entry& event : store.events_after(0, id, std::numeric_limits<int>::max())) {
            store.replace_event(event.cursor, without_pruned_text(store, event.text));
        }
    }
}

}  // namespace

Json task_prune(Call& call) {
    const Time finished_by =
        call.ledger.now() - call.optional<Seconds>("older_than").value_or(Seconds(0));
    Store& store = call.ledger.store();
    std::vector<TaskId> pruned;
    for (const auto& [id, machine] :
         store.prune(call.required<std::vector<State>>("states"), finished_by)) {
        pruned.push_back(id);
        if (!machine.empty()) {
            call.ledger.send(machine,
                             frame::WorkspaceRequest{id, frame::WorkspaceRequest::Action::remove});
        }
    }
    erase_from_events(store, pruned);
    if (const auto owed = call.ledger.job_store().prune_entries(); owed > 0) {
        call.warnings.push_back(
            fmt::format("the outbox has yet to send {} entries of pruned tasks, which keep their "
                        "text; send or drop them, and prune again",
                        owed));
    }
    Json result{{"pruned", pruned}, {"held", Json::array()}};
    for (const Task& task : store.finished_with_held_workspaces()) {
        result["held"].push_back(workspace_view(call.ledger.board(), task));
    }
    // The files are changed only after the commit.
    call.feed = [&store, result, log = call.jobs.places().events()](bool) {
        store.erase_log();
        rewrite_events(log,
                       [&](const std::string& line) { return without_pruned_text(store, line); });
        return std::optional(Json{{"ok", result}});
    };
    return {};
}

Operations prune_operations() {
    return {
        {"task.prune", task_prune, Effect::changes},
    };
}

}  // namespace pastor::api
