#include "head/api/needs.hpp"
#include "head/api/operation.hpp"

namespace pastor::api {
namespace {

constexpr int kDismissedAtOnce = 1000;
constexpr int kMostWatchedOfAKind = 2000;

}  // namespace

/// What needs a person now, unless it goes on from a "cursor"; then each new need.
Json watch(Call& call) {
    Store& store = call.ledger.store();
    const auto cursor = call.optional<std::int64_t>("cursor");
    Json needs = cursor ? Json::array() : present_needs(call, kMostWatchedOfAKind);
    for (Json& need : needs) {
        need["at"] = format_time(call.ledger.now());
    }
    if (call.flag("now")) {
        return needs;
    }
    call.feed = [&store, needs, all = call.flag("all"), read = cursor.value_or(store.last_event()),
                 told = std::int64_t{-1}](bool) mutable -> std::optional<Json> {
        for (const Entry& entry : store.events_after(read, {}, kPage)) {
            const Json event = parse_json(entry.text);
            if (Json need = need_in(event, all); !need.is_null()) {
                need["at"] = event["at"];
                needs.push_back(std::move(need));
            }
            read = entry.cursor;
        }
        if (std::exchange(told, read) == read) {
            return std::nullopt;
        }
        return Json{{"needs", std::exchange(needs, Json::array())}, {"cursor", read}};
    };
    return {};
}

Json inbox(Call& call) {
    Store& store = call.ledger.store();
    Json outcomes = Json::array();
    const int limit = std::min(call.optional<int>("limit").value_or(kPage), kPage);
    const auto before = call.optional<TaskId>("before");
    for (const Task& task :
         call.flag("troubled") ? store.troubled(before, limit) : store.inbox(before, limit)) {
        outcomes.push_back(outcome_view(call.ledger, task));
    }
    return {{"total", store.inbox_size()},
            {"troubled", store.troubled_count()},
            {"outcomes", outcomes}};
}

/// So many at a time that no other request waits long; "more" says to ask again.
Json inbox_dismiss(Call& call) {
    const auto ids = call.optional<std::vector<TaskId>>("ids");
    for (const TaskId id : ids.value_or(std::vector<TaskId>{})) {
        if (const Task task = call.ledger.task(id); task.live()) {
            throw Error("task_live", "{} is still {}, so it is not in the inbox", task_name(id),
                        task.stopping() ? "stopping" : name_of(task.state()));
        }
    }
    const int count =
        call.ledger.store().dismiss(ids, call.optional<State>("state"), kDismissedAtOnce);
    return {{"dismissed", count}, {"more", count == kDismissedAtOnce}};
}

Operations attention_operations() {
    return {
        {"watch", watch, Effect::reads},
        {"inbox", inbox, Effect::reads},
        {"inbox.dismiss", inbox_dismiss, Effect::changes},
    };
}

}  // namespace pastor::api
