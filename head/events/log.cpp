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

/// Takes out of a record that has a task what is stored apart, or not at all.
StoredEvent begin_event(TaskId task, Json& record) {
    strip_record(record);
    return {.task = task, .text = json_line(take_text(record))};
}

/// For the place before event `next`.
void build_on_earlier(Store& store, StoredEvent& event, std::int64_t next, const Json& record) {
    const auto chain = store.events_leading_to(next, event.task.value());
    describe_change(event, record, chain.size() < kLongestChain ? replay_events(chain) : Json());
}

/// Stores events. In a run of similar tasks, each builds on the template of the last one of its
/// type, which saves reading the task's earlier events.
class Recorder {
public:
    explicit Recorder(Ledger& ledger) : ledger_(&ledger) {}

    void operator()(const Event& event) {
        Store& store = ledger_->store();
        Json record = event_view(*ledger_, event);
        const std::int64_t seq = store.next_event();
        ledger_->publish(seq, record);
        StoredEvent stored = event.task != nullptr ? pack(*event.task, event.type, record)
                                                   : StoredEvent{.task = event.filed_under,
                                                                 .change = json_line(record)};
        stored.seq = seq;
        store.add_event(stored);
    }

private:
    /// About what the times and the outcome of a task take.
    static constexpr std::size_t kSmallChange = 400;

    struct Template {
        TaskId task = 0;
        Json record;
        std::string text;
    };

    StoredEvent pack(const Task& task, EventType type, Json& record) {
        StoredEvent event = begin_event(task.id, record);
        Template& last = templates_[type];
        if (last.task != 0 && last.task != task.id) {
            event.change = json_line(change_between(last.record, record));
            if (event.change.size() <= kSmallChange) {
                event.base = last.text;
                return event;
            }
        }
        build_on_earlier(ledger_->store(), event, kAfterAllEvents, record);
        last = {task.id, template_of(std::move(record)), ""};
        last.text = json_line(last.record);
        return event;
    }

    Ledger* ledger_;
    std::map<EventType, Template> templates_;
};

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

void record_events(Ledger& ledger) { ledger.recorder = Recorder(ledger); }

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
            StoredEvent packed = begin_event(task, record);
            build_on_earlier(store, packed, event.seq, record);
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
