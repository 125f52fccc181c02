#include "core/base/json.hpp"
#include "core/store/connection.hpp"

namespace pastor {
namespace {

template <typename T>
T from_text(const std::string& text) {
    return parse_json(text).get<T>();
}

/// The condition is that of the index `tasks_in_trouble`, word for word, so that SQLite uses it.
constexpr const char* kTroubledTasks =
    "tasks INDEXED BY tasks_in_trouble WHERE of_note AND NOT live"
    " AND (state != 'done' OR json_extract(body, '$.summary.outcome') IN ('partial', 'blocked'))";

template <typename Rows>
std::vector<Task> tasks_in(Rows rows) {
    std::vector<Task> tasks;
    while (rows.next()) {
        tasks.push_back(from_text<Task>(rows.text(0)));
    }
    return tasks;
}

/// For `IN (SELECT value FROM json_each(?))`; null when the list is empty.
template <typename T>
std::optional<std::string> as_list(const std::vector<T>& values) {
    return values.empty() ? std::nullopt : std::optional(json_line(values));
}

}  // namespace

TaskId Store::last_task_id() { return std::stoll(meta("last_task").value()); }

void Store::set_last_task_id(TaskId id) { set_meta("last_task", std::to_string(id)); }

void Store::save(const Task& task) {
    db_->run(
        "INSERT INTO tasks (id, state, flock, machine, job, live, of_note, finished_at, body, held)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (id) DO UPDATE SET"
        " state = ?2, machine = ?4, live = ?6, of_note = ?7, finished_at = ?8, body = ?9, held = "
        "?10",
        task.id, name_of(task.state()), task.flock, task.machine, task.job, task.live(),
        task.live() || !task.seen, task.finished_at(), json_line(task),
        task.workspace && task.workspace->is_held());
}

void Store::set_token(TaskId id, const std::string& token) {
    db_->run("UPDATE tasks SET token = ? WHERE id = ?", token, id);
}

std::optional<TaskId> Store::task_with_token(const std::string& token) {
    auto rows = db_->query("SELECT id FROM tasks WHERE token = ?", token);
    return rows.next() ? std::optional(rows.number(0)) : std::nullopt;
}

std::optional<Task> Store::task(TaskId id) {
    const auto body = db_->text("SELECT body FROM tasks WHERE id = ?", id);
    return body ? std::optional(from_text<Task>(*body)) : std::nullopt;
}

bool Store::has_task(TaskId id) {
    return db_->query("SELECT 1 FROM tasks WHERE id = ?", id).next();
}

std::int64_t Store::task_count() {
    return std::stoll(db_->text("SELECT count(*) FROM tasks").value());
}

Tasks Store::live_tasks() {
    Tasks tasks;
    for (auto rows = db_->query("SELECT id, body FROM tasks WHERE live"); rows.next();) {
        tasks.emplace(rows.number(0), from_text<Task>(rows.text(1)));
    }
    return tasks;
}

std::vector<Task> Store::list(const TaskFilter& filter) {
    auto rows = db_->query(
        fmt::format(
            "SELECT body FROM tasks {} id < ?1"
            " AND (?2 IS NULL OR flock IN (SELECT value FROM json_each(?2)))"
            " AND (?3 IS NULL OR state IN (SELECT value FROM json_each(?3)))"
            " AND (?4 IS NULL OR machine = ?4) AND (?5 IS NULL OR job = ?5)"
            " ORDER BY id DESC LIMIT ?6",
            filter.all ? "WHERE"
                       : (filter.without_queued
                              ? "INDEXED BY tasks_under_way WHERE of_note AND state != 'queued' AND"
                              : "WHERE of_note AND")),
        filter.before.value_or(std::numeric_limits<TaskId>::max()), as_list(filter.flocks),
        as_list(filter.states), filter.machine, filter.job, filter.limit);
    std::vector<Task> tasks;
    while (rows.next()) {
        tasks.push_back(from_text<Task>(rows.text(0)));
    }
    return tasks;
}

std::vector<Pruned> Store::prune(const std::vector<State>& states, Time finished_by) {
    auto rows = db_->query(
        "DELETE FROM tasks WHERE NOT live AND NOT held AND finished_at <= ?"
        " AND state IN (SELECT value FROM json_each(?)) RETURNING id, json_extract(body, "
        "'$.workspace') NOT NULL OR json_extract(body, '$.conversation') NOT NULL, machine",
        finished_by, as_list(states));
    std::vector<Pruned> pruned;
    while (rows.next()) {
        pruned.push_back({rows.number(0), rows.number(1) != 0 ? rows.text(2) : ""});
    }
    std::sort(pruned.begin(), pruned.end(),
              [](const Pruned& a, const Pruned& b) { return a.id < b.id; });
    return pruned;
}

std::vector<Task> Store::finished_with_held_workspaces(const std::optional<std::string>& machine) {
    std::vector<Task> tasks;
    for (auto rows = db_->query("SELECT body FROM tasks WHERE held AND NOT live AND (?1 IS NULL OR "
                                "machine = ?1) ORDER BY id",
                                machine);
         rows.next();) {
        tasks.push_back(from_text<Task>(rows.text(0)));
    }
    return tasks;
}

std::vector<Outcome> Store::outcomes(TaskId first, TaskId last) {
    std::vector<Outcome> found;
    for (auto rows =
             db_->query("SELECT id, state, machine, json_extract(body, '$.status.end.error'), "
                        "json_extract(body, "
                        "'$.summary.outcome') FROM tasks WHERE id BETWEEN ? AND ? ORDER BY id",
                        first, last);
         rows.next();) {
        found.push_back({rows.number(0), rows.text(1), rows.text(2), rows.text(3), rows.text(4)});
    }
    return found;
}

std::vector<Task> Store::inbox(std::optional<TaskId> before, int limit) {
    return tasks_in(db_->query(
        "SELECT body FROM tasks WHERE of_note AND NOT live AND id < ? ORDER BY id DESC LIMIT ?",
        before.value_or(std::numeric_limits<TaskId>::max()), limit));
}

std::vector<Task> Store::troubled(std::optional<TaskId> before, int limit) {
    return tasks_in(db_->query(
        fmt::format("SELECT body FROM {} AND id < ? ORDER BY id DESC LIMIT ?", kTroubledTasks),
        before.value_or(std::numeric_limits<TaskId>::max()), limit));
}

std::int64_t Store::troubled_count() {
    return std::stoll(db_->text(fmt::format("SELECT count(*) FROM {}", kTroubledTasks)).value());
}

std::vector<Task> Store::not_kept() {
    return tasks_in(
        db_->query("SELECT body FROM tasks WHERE held AND NOT live"
                   " AND json_extract(body, '$.workspace.error') NOT NULL"
                   " AND json_extract(body, '$.workspace.state') != 'delivering' ORDER BY id"));
}

void Store::mark_seen(Task task) {
    if (!task.live() && !std::exchange(task.seen, true)) {
        save(task);
    }
}

/// Each count reads one index alone.
std::int64_t Store::inbox_size() {
    return std::stoll(db_->text("SELECT (SELECT count(*) FROM tasks WHERE of_note) - (SELECT "
                                "count(*) FROM tasks WHERE live)")
                          .value());
}

int Store::dismiss(const std::optional<std::vector<TaskId>>& ids, std::optional<State> state,
                   int limit) {
    return db_->run(
        fmt::format("UPDATE tasks SET of_note = 0, body = json_set(body, '$.seen', json('true'))"
                    " WHERE id IN (SELECT id FROM tasks WHERE of_note AND NOT live AND (?2 IS NULL "
                    "OR state = ?2) AND {} LIMIT ?3)",
                    ids ? "id IN (SELECT value FROM json_each(?1))" : "?1 IS NULL"),
        ids ? std::optional(json_line(*ids)) : std::nullopt,
        state ? std::optional(name_of(*state)) : std::nullopt, limit);
}

void Store::set_prompt(TaskId task, int round, const std::string& text) {
    db_->run("REPLACE INTO prompts VALUES (?, ?, ?)", task, round, text);
}

std::string Store::prompt(TaskId task, int round, std::size_t max_chars) {
    return db_
        ->text("SELECT substr(text, 1, ?) FROM prompts WHERE task = ? AND round = ?",
               static_cast<std::int64_t>(max_chars), task, round)
        .value_or("");
}

void Store::set_source(TaskId task, const Source& source) {
    db_->run("INSERT INTO sources VALUES (?, ?, ?)", task, source.item, source.reply_to);
}

std::optional<Source> Store::source(TaskId task) {
    auto rows = db_->query("SELECT item, reply_to FROM sources WHERE task = ?", task);
    return rows.next() ? std::optional(Source{rows.text(0), rows.text(1)}) : std::nullopt;
}

void Store::save_plan(const Plan& plan) {
    db_->run(
        "INSERT INTO rounds (task, number, plan) VALUES (?1, ?2, ?3)"
        " ON CONFLICT DO UPDATE SET plan = ?3",
        plan.task, plan.round, json_line(plan));
}

std::optional<Plan> Store::plan(TaskId task) {
    const auto text = db_->text(
        "SELECT plan FROM rounds WHERE task = ? AND plan NOT NULL ORDER BY number DESC", task);
    return text ? std::optional(from_text<Plan>(*text)) : std::nullopt;
}

void Store::save_round(TaskId task, const Round& round) {
    db_->run(
        "INSERT INTO rounds (task, number, kind, body) VALUES (?1, ?2, ?3, ?4)"
        " ON CONFLICT DO UPDATE SET kind = ?3, body = ?4",
        task, round.number, name_of(round.kind), json_line(round));
}

std::vector<Round> Store::rounds(const Task& task) {
    std::vector<Round> found;
    for (auto rows = db_->query("SELECT body FROM rounds WHERE task = ? AND number < ?"
                                " AND body NOT NULL ORDER BY number",
                                task.id, task.round.number);
         rows.next();) {
        found.push_back(from_text<Round>(rows.text(0)));
    }
    found.push_back(task.round);
    return found;
}

void Store::save_summary(TaskId task, const Summary& summary) {
    db_->run(
        "INSERT INTO rounds (task, number, summary) VALUES (?1, ?2, ?3)"
        " ON CONFLICT DO UPDATE SET summary = ?3",
        task, summary.round, json_line(summary));
}

std::vector<Summary> Store::summaries(TaskId task) {
    auto rows = db_->query(
        "SELECT summary FROM rounds WHERE task = ? AND summary NOT NULL ORDER BY number", task);
    std::vector<Summary> found;
    while (rows.next()) {
        found.push_back(from_text<Summary>(rows.text(0)));
    }
    return found;
}

}  // namespace pastor
