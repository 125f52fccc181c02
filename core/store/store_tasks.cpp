#include "core/base/json.hpp"
#include "core/store/connection.hpp"
#include "core/store/records.hpp"
#include "core/tasks/task_json.hpp"

namespace pastor {
namespace {

constexpr TaskId kAfterAllTasks = std::numeric_limits<TaskId>::max();

/// With `INDEXED BY`, a query that no longer fits its index fails, and does not turn into a scan.
std::string select_tasks(std::string_view index, std::string_view condition) {
    return fmt::format(
        "SELECT body, seq, bytes, at FROM tasks {}{} LEFT JOIN progress ON task = id WHERE {}",
        index.empty() ? "" : "INDEXED BY ", index, condition);
}

template <typename Rows>
Task task_in(Rows& row) {
    Task task = record_from<Task>(row.text(0));
    if (!row.is_null(1)) {
        task.round.seq = row.number(1);
        task.round.bytes = row.number(2);
        task.updated_at = Time(Time::duration(row.number(3)));
    }
    return task;
}

template <typename Rows>
std::vector<Task> tasks_in(Rows rows) {
    std::vector<Task> tasks;
    while (rows.next()) {
        tasks.push_back(task_in(rows));
    }
    return tasks;
}

/// For `IN (SELECT value FROM json_each(?))`; null when the list is empty.
template <typename T>
std::optional<std::string> as_list(const std::vector<T>& values) {
    return values.empty() ? std::nullopt : std::optional(json_line(values));
}

/// The index that is likely to leave the fewest tasks to look at.
std::string_view index_for(const TaskFilter& filter) {
    if (!filter.all) {
        return filter.without_queued ? "tasks_under_way" : "tasks_listed";
    }
    if (filter.job && *filter.job != kManualJob) {
        return "tasks_by_job";
    }
    if (!filter.states.empty() && !contains(filter.states, State::done)) {
        return "tasks_by_state";
    }
    if (filter.machine) {
        return "tasks_by_machine";
    }
    if (!filter.flocks.empty()) {
        return "tasks_by_flock";
    }
    if (filter.job) {
        return "tasks_by_job";
    }
    return filter.states.empty() ? "" : "tasks_by_state";
}

std::string condition_for(const TaskFilter& filter) {
    const char* of_flock = filter.flocks.size() == 1 ? "flock = ?2 ->> 0"
                                                     : "flock IN (SELECT value FROM json_each(?2))";
    const char* of_state = filter.states.size() == 1 ? "state = ?3 ->> 0"
                                                     : "state IN (SELECT value FROM json_each(?3))";
    const std::array terms{std::pair{!filter.all, "(live OR unread)"},
                           std::pair{!filter.all && filter.without_queued, "state != 'queued'"},
                           std::pair{!filter.flocks.empty(), of_flock},
                           std::pair{!filter.states.empty(), of_state},
                           std::pair{filter.machine.has_value(), "machine = ?4"},
                           std::pair{filter.job.has_value(), "job = ?5"}};
    std::string condition = "id < ?1";
    for (const auto& [applies, term] : terms) {
        if (applies) {
            condition += fmt::format(" AND {}", term);
        }
    }
    return condition + " ORDER BY id DESC LIMIT ?6";
}

/// One filter for each value of the indexed column. SQLite would sort all the tasks that have any.
std::vector<TaskFilter> split_by_index(const TaskFilter& filter) {
    std::vector<TaskFilter> parts;
    if (index_for(filter) == "tasks_by_state") {
        for (const State state : std::set(filter.states.begin(), filter.states.end())) {
            parts.emplace_back(filter).states = {state};
        }
    } else if (index_for(filter) == "tasks_by_flock") {
        for (const std::string& flock : std::set(filter.flocks.begin(), filter.flocks.end())) {
            parts.emplace_back(filter).flocks = {flock};
        }
    } else {
        parts.push_back(filter);
    }
    return parts;
}

}  // namespace

TaskId Store::last_task_id() { return std::stoll(meta("last_task").value()); }

void Store::set_last_task_id(TaskId id) { set_meta("last_task", std::to_string(id)); }

void Store::save(const Task& task, std::optional<bool> unread) {
    const bool held = task.workspace && task.workspace->is_held();
    const bool not_kept =
        held && task.workspace->error && task.workspace->state != Workspace::State::delivering;
    db_->run(
        "INSERT INTO tasks (id, flock, job, state, machine, live, finished_at, held, not_kept,"
        " troubled, unread, body)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, coalesce(?11, 0), ?12)"
        " ON CONFLICT (id) DO UPDATE SET state = ?4, machine = ?5, live = ?6, finished_at = ?7,"
        " held = ?8, not_kept = ?9, troubled = ?10, unread = coalesce(?11, unread), body = ?12",
        task.id, task.flock, task.job, name_of(task.state()), task.machine, task.live(),
        task.finished_at(), held, not_kept, task.finished() && !task.has_passed(), unread,
        task_line(task));
    db_->run("DELETE FROM lane_tails WHERE task = ?", task.id);
    db_->run("DELETE FROM progress WHERE task = ?", task.id);
}

void Store::save_progress(const Task& task) {
    db_->run("REPLACE INTO progress VALUES (?, ?, ?, ?)", task.id, task.round.seq, task.round.bytes,
             task.updated_at);
}

void Store::set_token(TaskId id, const std::string& token) {
    db_->run("UPDATE tasks SET token = ? WHERE id = ?", token, id);
}

std::optional<TaskId> Store::task_with_token(const std::string& token) {
    auto rows = db_->query("SELECT id FROM tasks WHERE token = ?", token);
    return rows.next() ? std::optional(rows.number(0)) : std::nullopt;
}

bool Store::add_send_token(TaskId id, const std::string& token) {
    return db_->run("INSERT OR IGNORE INTO send_tokens VALUES (?, ?)", id, token) > 0;
}

std::optional<Task> Store::task(TaskId id) {
    auto rows = db_->query(select_tasks("", "id = ?"), id);
    return rows.next() ? std::optional(task_in(rows)) : std::nullopt;
}

bool Store::has_task(TaskId id) {
    return db_->query("SELECT 1 FROM tasks WHERE id = ?", id).next();
}

std::int64_t Store::task_count() { return db_->number("SELECT total FROM task_counts"); }

std::vector<Task> Store::live_tasks() {
    return tasks_in(db_->query(select_tasks(
        "tasks_live", "live AND id NOT IN (SELECT task FROM lane_tails) ORDER BY id")));
}

void Store::add_to_tail(const TailEntry& entry) {
    db_->run("REPLACE INTO lane_tails VALUES (?, ?, ?)", entry.task, entry.lane, entry.queued_at);
}

std::vector<TailEntry> Store::lane_tails() {
    std::vector<TailEntry> entries;
    for (auto rows = db_->query("SELECT task, lane, queued_at FROM lane_tails ORDER BY task");
         rows.next();) {
        entries.push_back({rows.number(0), rows.number(1), Time(Time::duration(rows.number(2)))});
    }
    return entries;
}

std::vector<Task> Store::list(const TaskFilter& filter) {
    std::vector<Task> tasks;
    for (const TaskFilter& part : split_by_index(filter)) {
        auto rows = db_->query(select_tasks(index_for(filter), condition_for(part)),
                               part.before.value_or(kAfterAllTasks), as_list(part.flocks),
                               as_list(part.states), part.machine, part.job, part.limit);
        while (rows.next()) {
            tasks.push_back(task_in(rows));
        }
    }
    std::sort(tasks.begin(), tasks.end(), [](const Task& a, const Task& b) { return a.id > b.id; });
    tasks.resize(std::min<std::size_t>(tasks.size(), filter.limit));
    return tasks;
}

std::optional<Pruned> Store::prune_one(const std::vector<State>& states, Time finished_by,
                                       const std::vector<TaskId>& spared) {
    auto rows = db_->query(
        "DELETE FROM tasks WHERE id = (SELECT id FROM tasks INDEXED BY tasks_prunable"
        " WHERE NOT held AND NOT live AND state IN (SELECT value FROM json_each(?))"
        " AND finished_at <= ? AND id NOT IN (SELECT value FROM json_each(?))"
        " AND (state = 'closed' OR body ->> '$.workspace.state' = 'discarded' OR NOT EXISTS"
        " (SELECT 1 FROM threads WHERE task = tasks.id AND followed)) LIMIT 1)"
        " RETURNING id,"
        " iif(body ->> 'workspace' NOT NULL OR body ->> 'conversation' NOT NULL, machine, '')",
        as_list(states), finished_by, json_line(spared));
    return rows.next() ? std::optional(Pruned{rows.number(0), rows.text(1)}) : std::nullopt;
}

std::vector<Task> Store::finished_with_held_workspaces(const std::optional<std::string>& machine) {
    const std::string condition = fmt::format("held AND NOT live AND {} ORDER BY id",
                                              machine ? "machine = ?1" : "?1 IS NULL");
    return tasks_in(db_->query(select_tasks("tasks_held", condition), machine));
}

std::vector<Task> Store::not_kept() {
    return tasks_in(
        db_->query(select_tasks("tasks_not_kept", "not_kept AND NOT live ORDER BY id")));
}

std::vector<Outcome> Store::outcomes(TaskId first, TaskId last) {
    auto rows = db_->query(
        "SELECT id, state, machine, body ->> '$.status.end.error', body ->> '$.summary.outcome'"
        " FROM tasks WHERE id BETWEEN ? AND ? ORDER BY id",
        first, last);
    std::vector<Outcome> found;
    while (rows.next()) {
        found.push_back({rows.number(0), rows.text(1), rows.text(2), rows.text(3), rows.text(4)});
    }
    return found;
}

std::vector<Task> Store::inbox(std::optional<TaskId> before, int limit) {
    return tasks_in(db_->query(
        select_tasks("tasks_unread", "unread AND NOT live AND id < ? ORDER BY id DESC LIMIT ?"),
        before.value_or(kAfterAllTasks), limit));
}

std::int64_t Store::inbox_size() { return db_->number("SELECT unread FROM task_counts"); }

std::vector<Task> Store::troubled(std::optional<TaskId> before, int limit) {
    return tasks_in(db_->query(
        select_tasks("tasks_troubled",
                     "troubled AND unread AND NOT live AND id < ? ORDER BY id DESC LIMIT ?"),
        before.value_or(kAfterAllTasks), limit));
}

std::int64_t Store::troubled_count() { return db_->number("SELECT troubled FROM task_counts"); }

void Store::mark_seen(TaskId id) {
    db_->run("UPDATE tasks SET unread = 0 WHERE id = ? AND unread AND NOT live", id);
}

void Store::mark_unread(TaskId id) { db_->run("UPDATE tasks SET unread = 1 WHERE id = ?", id); }

int Store::dismiss(const std::optional<std::vector<TaskId>>& ids, std::optional<State> state,
                   int limit) {
    const char* index = state ? "INDEXED BY tasks_unread_by_state" : "INDEXED BY tasks_unread";
    return db_->run(fmt::format("UPDATE tasks SET unread = 0 WHERE id IN"
                                " (SELECT id FROM tasks {} WHERE unread AND NOT live{}{} LIMIT ?3)",
                                ids ? "NOT INDEXED" : index,
                                ids ? " AND id IN (SELECT value FROM json_each(?1))" : "",
                                state ? " AND state = ?2" : ""),
                    ids ? std::optional(json_line(*ids)) : std::nullopt,
                    state ? std::optional(name_of(*state)) : std::nullopt, limit);
}

}  // namespace pastor
