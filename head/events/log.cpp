#include "head/events/log.hpp"

#include "core/api/events.hpp"
#include "core/events/change.hpp"
#include "head/events/packing.hpp"
#include "head/views/fleet.hpp"
#include "head/views/tasks.hpp"

namespace pastor {
namespace {

/// No more events than this are read to make one record.
constexpr std::size_t kLongestChain = 16;
constexpr std::int64_t kAfterAllEvents = std::numeric_limits<std::int64_t>::max();

Json event_view(Ledger& ledger, const Event& event) {
    api::EventRow row{.at = format_time(ledger.now()),
                      .type = event.type,
                      .job = event.job,
                      .detail = event.detail};
    if (const Task* task = event.task) {
        row.task = task_view(ledger, *task, Prompt::brief);
        if (task->setup->model) {
            row.model = *task->setup->model;
        }
        if (task->finished()) {
            row.summary = row.task->summary;
        }
    }
    if (const Machine* machine = event.machine) {
        const Board& board = ledger.board();
        row.machine = machine_view(board, *machine, board.index.load(machine->name));
    }
    Json record = row;
    if (event.detail.is_null()) {
        record.erase("detail");
    }
    return record;
}

/// The stripped record of the last of these; null if no event can build on it.
Json replay_events(const std::vector<StoredEvent>& chain) {
    Json record;
    for (const StoredEvent& event : chain) {
        advance_record(record, event);
    }
    return record;
}

/// Says how a stripped record differs from the task's previous one, or else from a template.
void describe_change(StoredEvent& event, const Json& record, Json previous) {
    event.base.reset();
    if (previous.is_null()) {
        previous = template_of(record);
        event.base = json_line(previous);
    }
    event.change = json_line(change_between(previous, record));
}

/// The stored form of a record that has a task, for the place before event `next`.
StoredEvent pack_event(Store& store, TaskId task, std::int64_t next, Json record) {
    StoredEvent event{.task = task};
    strip_record(record);
    event.text = json_line(take_text(record));
    const auto chain = store.events_leading_to(next, task);
    describe_change(event, record, chain.size() < kLongestChain ? replay_events(chain) : Json());
    return event;
}

void replace_event(Store& store, const StoredEvent& event) {
    store.remove_event(event.seq);
    store.add_event(event);
}

/// Lets the task's first event after `seq` do without those before it.
void detach_next_event(Store& store, TaskId task, std::int64_t seq) {
    for (StoredEvent& next : store.events_after(seq, task, 1)) {
        if (!next.base) {
            describe_change(next, replay_events(store.events_leading_to(next.seq + 1, task)), {});
            replace_event(store, next);
        }
    }
}

}  // namespace

void record_events(Ledger& ledger) {
    ledger.recorder = [&ledger](const Event& event) {
        Store& store = ledger.store();
        Json record = event_view(ledger, event);
        const std::int64_t seq = store.add_event(
            event.task != nullptr
                ? pack_event(store, event.task->id, kAfterAllEvents, record)
                : StoredEvent{.task = event.filed_under, .change = json_line(record)});
        ledger.publish(seq, std::move(record));
    };
}

std::vector<Json> read_events(Store& store, std::int64_t seq, std::optional<TaskId> task,
                              int limit) {
    std::vector<Json> records;
    std::map<TaskId, Json> latest;
    for (const StoredEvent& event : store.events_after(seq, task, limit)) {
        Json& record = records.emplace_back();
        if (event.is_whole()) {
            record = parse_json(event.change);
        } else {
            const TaskId id = event.task.value();
            Json& stripped = latest[id];
            if (!event.base && stripped.is_null()) {
                stripped = replay_events(store.events_leading_to(event.seq, id));
            }
            advance_record(stripped, event);
            record = stripped;
            if (!event.text.empty()) {
                apply_change(record, parse_json(event.text));
            }
            restore_record(store, id, record);
        }
        record["seq"] = event.seq;
    }
    return records;
}

void erase_event_text(Store& store, TaskId task) {
    // Those of release 1.0.0 are whole, with the text inside.
    for (const StoredEvent& event : store.events_after(0, task, std::numeric_limits<int>::max())) {
        if (Json record = event.is_whole() ? parse_json(event.change) : Json();
            !member(record, "task").is_null()) {
            StoredEvent packed = pack_event(store, task, event.seq, std::move(record));
            packed.seq = event.seq;
            replace_event(store, packed);
        }
    }
    store.remove_event_texts(task);
}

void erase_text(Json& record) {
    take_text(record);
    record["task"]["item"] = nullptr;
}

int prune_events(Store& store, Time before, int limit) {
    std::vector<std::int64_t> old;
    std::set<TaskId> tasks;
    for (const StoredEvent& event : store.events_after(0, {}, limit)) {
        // A change with no time has that of an earlier event, which is old.
        const auto at = parse_time(text_at(parse_json(event.change), "at"));
        if (at && *at + Seconds(1) > before) {
            break;
        }
        old.push_back(event.seq);
        if (event.task) {
            tasks.insert(*event.task);
        }
    }
    for (const TaskId task : tasks) {
        detach_next_event(store, task, old.back());
    }
    for (const std::int64_t seq : old) {
        store.remove_event(seq);
    }
    return static_cast<int>(old.size());
}

}  // namespace pastor
