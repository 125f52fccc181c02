#include <algorithm>

#include "core/base/json.hpp"
#include "core/store/connection.hpp"

// What is kept beside a task: its prompts, source, plans, earlier rounds and summaries.
namespace pastor {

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
    return text ? std::optional(parse_json(*text).get<Plan>()) : std::nullopt;
}

void Store::save_round(TaskId task, const Round& round) {
    if (round.kind == RoundKind::check) {
        db_->run(
            "INSERT INTO check_rounds (task, launch, body) VALUES (?1, ?2, ?3)"
            " ON CONFLICT (launch) DO UPDATE SET body = ?3",
            task, round.launch, json_line(round));
        return;
    }
    db_->run(
        "INSERT INTO rounds (task, number, kind, body) VALUES (?1, ?2, ?3, ?4)"
        " ON CONFLICT DO UPDATE SET kind = ?3, body = ?4",
        task, round.number, name_of(round.kind), json_line(round));
}

std::vector<Round> Store::rounds(const Task& task) {
    std::vector<Round> found;
    const int before = task.round.number + (task.round.kind == RoundKind::check ? 1 : 0);
    const auto add = [&](auto rows) {
        while (rows.next()) {
            found.push_back(parse_json(rows.text(0)).template get<Round>());
        }
    };
    add(db_->query("SELECT body FROM rounds WHERE task = ? AND number < ? AND body NOT NULL",
                   task.id, before));
    add(db_->query("SELECT body FROM check_rounds WHERE task = ? AND launch != ? ORDER BY id",
                   task.id, task.round.launch));
    std::stable_sort(found.begin(), found.end(),
                     [](const Round& a, const Round& b) { return a.number < b.number; });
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
        found.push_back(parse_json(rows.text(0)).get<Summary>());
    }
    return found;
}

}  // namespace pastor
