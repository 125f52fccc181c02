#include "core/store/thread_store.hpp"

#include "core/base/json.hpp"
#include "core/store/connection.hpp"
#include "core/store/records.hpp"

namespace pastor {
namespace {

template <typename Rows>
std::vector<Thread> threads_in(Rows rows) {
    std::vector<Thread> threads;
    while (rows.next()) {
        threads.push_back(record_from<Thread>(rows.text(0)));
    }
    return threads;
}

}  // namespace

void ThreadStore::save(const Thread& thread) {
    db_.run(
        "INSERT INTO threads (repo, number, task, watched, followed, body)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
        " ON CONFLICT DO UPDATE SET task = ?3, watched = ?4, followed = ?5, body = ?6",
        thread.repo.key(), thread.number, thread.task, thread.is_watched(),
        thread.pull && thread.is_followed(), json_line(thread));
    db_.run("UPDATE pulls SET state = ?3 WHERE repo = ?1 AND number = ?2 AND state != ?3",
            thread.repo.key(), thread.number, name_of(thread.state));
}

std::optional<Thread> ThreadStore::find(const ForgeRepo& repo, std::int64_t number) {
    const auto body =
        db_.text("SELECT body FROM threads WHERE repo = ? AND number = ?", repo.key(), number);
    return body ? std::optional(record_from<Thread>(*body)) : std::nullopt;
}

std::vector<Thread> ThreadStore::of_task(TaskId task) {
    return threads_in(db_.query("SELECT body FROM threads WHERE task = ? ORDER BY id", task));
}

std::optional<Thread> ThreadStore::pull_of(TaskId task) {
    std::vector<Thread> threads = of_task(task);
    std::erase_if(threads, [](const Thread& thread) { return !thread.pull; });
    return threads.empty() ? std::nullopt : std::optional(std::move(threads.back()));
}

std::vector<Thread> ThreadStore::watched() {
    return threads_in(db_.query("SELECT body FROM threads WHERE watched ORDER BY id"));
}

TaskId ThreadStore::task_made_for(const std::string& job, const std::string& url) {
    return db_.number(
        "SELECT id FROM tasks JOIN sources ON task = id WHERE job = ? AND item ->> 'url' = ?"
        " ORDER BY id DESC",
        job, url);
}

TaskId ThreadStore::task_kept_as(const std::string& url) {
    return db_.number(
        "SELECT id FROM tasks WHERE instr(body, ?1) AND body ->> '$.workspace.kept_as' = ?1"
        " ORDER BY id DESC",
        url);
}

bool ThreadStore::has_watched() { return db_.query("SELECT 1 FROM threads WHERE watched").next(); }

void ThreadStore::count_pull(const Thread& thread, const Task& task, const std::string& day) {
    std::string provider;
    std::string model;
    if (auto most = db_.query("SELECT provider, model FROM spending WHERE task = ? AND day >= ?"
                              " GROUP BY 1, 2 ORDER BY sum(cost + unpriced_cost) DESC LIMIT 1",
                              task.id, local_date(task.created_at));
        most.next()) {
        provider = most.text(0);
        model = most.text(1);
    }
    db_.run("INSERT OR IGNORE INTO pulls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", thread.repo.key(),
            thread.number, name_of(thread.state), day, task.id, provider, model, task.flock,
            task.job, task.setup->agent);
}

std::vector<PullCounts> ThreadStore::pull_counts(const std::vector<SpendingKey>& by,
                                                 const std::string& since) {
    Strings keys;
    for (const SpendingKey key : by) {
        keys.push_back(name_of(key));
    }
    auto rows =
        db_.query(fmt::format("SELECT count(*), sum(state = 'merged'), sum(state = 'closed'), {0}"
                              " FROM pulls WHERE day >= ? GROUP BY {0} ORDER BY {0}",
                              join(keys, ", ")),
                  since);
    std::vector<PullCounts> counts;
    while (rows.next()) {
        counts.push_back({{}, rows.number(0), rows.number(1), rows.number(2)});
        for (int key = 0; key < std::ssize(keys); ++key) {
            counts.back().keys.push_back(rows.text(3 + key));
        }
    }
    return counts;
}

}  // namespace pastor
