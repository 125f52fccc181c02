#include "core/store/connection.hpp"

namespace pastor {
namespace {

constexpr const char* kSelectEvents =
    "SELECT seq, task, template, body, record, text FROM events"
    " LEFT JOIN event_templates ON id = template LEFT JOIN event_texts USING (seq)";

template <typename Rows>
StoredEvent event_in(Rows& row) {
    return {row.number(0), row.is_null(1) ? std::nullopt : std::optional(row.number(1)),
            row.is_null(2) ? std::nullopt : std::optional(row.text(3)), row.text(4), row.text(5)};
}

}  // namespace

std::int64_t Store::add_event(const StoredEvent& event) {
    std::optional<std::int64_t> base;
    if (event.is_whole()) {
        base = 0;
    } else if (event.base) {
        base = db_->number("SELECT id FROM event_templates WHERE body = ?", *event.base);
        if (base == 0) {
            db_->run("INSERT INTO event_templates (body) VALUES (?)", *event.base);
            base = db_->database.getLastInsertRowid();
        }
    }
    db_->run("INSERT INTO events (seq, task, template, record) VALUES (nullif(?, 0), ?, ?, ?)",
             event.seq, event.task, base, event.change);
    const std::int64_t seq = db_->database.getLastInsertRowid();
    if (!event.text.empty()) {
        db_->run("INSERT INTO event_texts VALUES (?, ?)", seq, event.text);
    }
    return seq;
}

void Store::remove_event(std::int64_t seq) {
    const std::int64_t base =
        db_->number("DELETE FROM events WHERE seq = ? RETURNING template", seq);
    if (base > 0) {
        db_->run(
            "DELETE FROM event_templates WHERE id = ?1"
            " AND NOT EXISTS (SELECT 1 FROM events WHERE template > 0 AND template = ?1)",
            base);
    }
}

std::vector<StoredEvent> Store::events_after(std::int64_t seq, std::optional<TaskId> task,
                                             int limit) {
    auto rows = db_->query(fmt::format("{} WHERE {} AND seq > ?2 ORDER BY seq LIMIT ?3",
                                       kSelectEvents, task ? "task = ?1" : "?1 IS NULL"),
                           task, seq, limit);
    std::vector<StoredEvent> events;
    while (rows.next()) {
        events.push_back(event_in(rows));
    }
    return events;
}

std::vector<StoredEvent> Store::events_leading_to(std::int64_t seq, TaskId task) {
    auto rows = db_->query(
        fmt::format("{} WHERE task = ? AND seq < ? ORDER BY seq DESC", kSelectEvents), task, seq);
    std::vector<StoredEvent> events;
    while ((events.empty() || !events.back().base) && rows.next()) {
        events.push_back(event_in(rows));
    }
    std::reverse(events.begin(), events.end());
    return events;
}

std::int64_t Store::last_event() { return db_->number("SELECT max(seq) FROM events"); }

std::int64_t Store::next_event() {
    return db_->number("SELECT seq FROM sqlite_sequence WHERE name = 'events'") + 1;
}

void Store::remove_event_texts(TaskId task) {
    db_->run("DELETE FROM event_texts WHERE seq IN (SELECT seq FROM events WHERE task = ?)", task);
}

std::optional<TaskId> Store::take_task_to_erase() {
    const TaskId task = db_->number(
        "DELETE FROM events_to_erase WHERE task = (SELECT min(task) FROM events_to_erase)"
        " RETURNING task");
    return task > 0 ? std::optional(task) : std::nullopt;
}

}  // namespace pastor
