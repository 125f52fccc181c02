#include "head/api/needs.hpp"
#include "head/api/operation.hpp"
#include "head/events/log.hpp"
#include "head/views/needs.hpp"
#include "head/views/outcome.hpp"

namespace pastor::api {
namespace {

constexpr int kDismissedAtOnce = 1000;
constexpr int kMostWatchedOfAKind = 2000;

LongAnswer<EventList> list_events(Call& call, const EventList& request) {
    return [&store = call.ledger.store(), request,
            cursor = request.cursor](bool) mutable -> Next<EventList> {
        std::vector<Json> records = read_events(store, cursor, request.task, kPage);
        if (!records.empty()) {
            cursor = count_at(records.back(), "seq");
            return EventPage{std::move(records), cursor};
        }
        if (request.follow) {
            return std::nullopt;
        }
        return Nothing{};
    };
}

LongAnswer<Watch> watch_needs(Call& call, const Watch& request) {
    Store& store = call.ledger.store();
    std::vector<NeedRow> needs;
    if (!request.cursor) {
        needs = present_needs(call, kMostWatchedOfAKind);
    }
    for (NeedRow& need : needs) {
        need.at = format_time(call.ledger.now());
    }
    return [&store, needs, request, read = request.cursor.value_or(store.last_event()),
            told = std::int64_t{-1}](bool) mutable -> Next<Watch> {
        if (request.now) {
            return needs;
        }
        for (const Json& record : read_events(store, read, {}, kPage)) {
            const auto event = record.get<EventRow>();
            if (auto need = need_in(event, request.all)) {
                need->at = event.at;
                needs.push_back(std::move(*need));
            }
            read = count_at(record, "seq");
        }
        if (std::exchange(told, read) == read) {
            return std::nullopt;
        }
        return NeedPage{std::exchange(needs, {}), read};
    };
}

InboxPage list_inbox(Call& call, const InboxList& request) {
    Store& store = call.ledger.store();
    InboxPage page{store.inbox_size(), store.troubled_count()};
    const int limit = std::clamp(request.limit.value_or(kPage), 0, kPage);
    for (const Task& task : request.troubled ? store.troubled(request.before, limit)
                                             : store.inbox(request.before, limit)) {
        page.outcomes.push_back(outcome_view(call.ledger, task));
    }
    return page;
}

std::vector<OutcomeRow> task_compare(Call& call, const TaskCompare& request) {
    TaskRanges ranges = request.ranges;
    if (ranges.size() == 1 && ranges[0].first == ranges[0].second) {
        const Task task = call.ledger.task(ranges[0].first);
        const FanOut tries = task.tries.value_or(FanOut{task.id, task.id});
        ranges = {{tries.first, tries.last}};
    }
    std::vector<Task> tasks;
    TaskId count = 0;
    for (const auto& [first, last] : ranges) {
        if (first < 1 || last < first || last - first >= kPage ||
            (count += last - first + 1) > kPage) {
            throw Error("too_large", "at most {} tasks can be compared", kPage);
        }
        for (TaskId id = first; id <= last; ++id) {
            if (auto task = first == last ? call.ledger.task(id) : call.ledger.find_task(id);
                task && !task->is_helper()) {
                tasks.push_back(std::move(*task));
            }
        }
    }
    return best_first(call.ledger, tasks);
}

Dismissed dismiss_from_inbox(Call& call, const InboxDismiss& request) {
    for (const TaskId id : request.ids.value_or(std::vector<TaskId>{})) {
        if (const Task task = call.ledger.task(id); task.live()) {
            throw Error("task_live", "{} is still {}, so it is not in the inbox", task_name(id),
                        task.stopping() ? "stopping" : name_of(task.state()));
        }
    }
    const int count = call.ledger.store().dismiss(request.ids, request.state, kDismissedAtOnce);
    return {count, count == kDismissedAtOnce};
}

}  // namespace

Operations attention_operations() {
    return {
        operation(list_events, Effect::reads),          operation(watch_needs, Effect::reads),
        operation(list_inbox, Effect::reads),           operation(task_compare, Effect::reads),
        operation(dismiss_from_inbox, Effect::changes),
    };
}

}  // namespace pastor::api
