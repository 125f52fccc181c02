#include <sqlite3.h>

#include "tests/unit/database.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {
namespace {

/// While it exists, notes the most steps of each statement on each connection that is opened.
struct StepCounter {
    StepCounter() { sqlite3_auto_extension(reinterpret_cast<void (*)()>(on_open)); }
    ~StepCounter() { sqlite3_reset_auto_extension(); }

    static int on_open(sqlite3* database, char** /*error*/, const sqlite3_api_routines* /*api*/) {
        return sqlite3_trace_v2(database, SQLITE_TRACE_PROFILE, on_statement, nullptr);
    }
    static int on_statement(unsigned /*kind*/, void* /*context*/, void* ran, void* /*time*/) {
        auto* statement = static_cast<sqlite3_stmt*>(ran);
        int& most = steps[sqlite3_sql(statement)];
        most = std::max(most, sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, 1));
        return 0;
    }

    static inline std::map<std::string, int> steps;
};

constexpr int kLongHistory = 4000;

/// Copies of task 1, of which half are unread, with a row in each table that grows.
void add_long_history(const fs::path& file) {
    SQLite::Database database(file, kReadWrite);
    for (const char* statement : {
             "INSERT INTO tasks (id, token, state, flock, machine, job, live, unread, finished_at,"
             " body) SELECT n, n, state, flock, machine, job, 0, n % 2, finished_at, body"
             " FROM ids, tasks WHERE id = 1",
             "INSERT INTO prompts SELECT n, 1, '' FROM ids",
             "INSERT INTO rounds (task, number) SELECT n, 1 FROM ids",
             "INSERT INTO sources SELECT n, '{}', '{}' FROM ids",
             "INSERT INTO output (task, text) SELECT n, '' FROM ids",
             "INSERT INTO tails SELECT n, '' FROM ids",
             "INSERT INTO changes (task, kind, text) SELECT n, 'diff', '' FROM ids",
             "INSERT INTO event_templates SELECT n + 10, json_object('n', n) FROM ids",
             "INSERT INTO events SELECT n + 10, n, '{}', n + 10 FROM ids",
             "INSERT INTO event_texts SELECT n + 10, '{}' FROM ids",
             "INSERT INTO audit (at, task, record) SELECT n, n, '{}' FROM ids",
             "INSERT INTO spending SELECT '1960', n, '', '', '', '', '', 0, 0, 0, 0, 0, 0, 0, 0"
             " FROM ids",
             "INSERT INTO items SELECT 'old', n, 'taken', n, NULL, '{}', '{}' FROM ids",
             "INSERT INTO outbox (lane, state, position, body, task)"
             " SELECT 'old.finish', 'sent', n, '{}', n FROM ids",
         }) {
        for_ids(database, 2, kLongHistory, statement);
    }
    database.exec(fmt::format("UPDATE meta SET value = {} WHERE key = 'last_task'", kLongHistory));
}

void run_task_queries(Store& store, Time now) {
    const Task task = store.task(7).value();
    for (const bool all : {false, true}) {
        store.list({.all = all, .limit = 3});
        store.list({.all = all, .flocks = {task.flock}, .before = 100, .limit = 3});
    }
    store.list({.limit = 3, .without_queued = true});
    store.list({.all = true, .flocks = {"none", "other"}});
    store.list({.all = true, .states = {State::stale, State::closed}});
    store.list({.all = true, .states = {State::done, State::failed}, .limit = 3});
    store.list({.all = true, .machine = "none"});
    store.list({.all = true, .job = "none"});
    store.set_token(7, "token");
    store.task_with_token("token");
    store.has_task(7);
    store.task_count();
    store.live_tasks();
    store.finished_with_held_workspaces();
    store.finished_with_held_workspaces("local");
    store.not_kept();
    store.outcomes(7, 9);
    store.inbox({}, 3);
    store.inbox_size();
    store.troubled({}, 3);
    store.troubled_count();
    store.mark_seen(7);
    store.dismiss(std::vector<TaskId>{9}, {}, 3);
    store.dismiss({}, State::failed, 3);
    store.dismiss({}, {}, 3);
    store.prune_one({State::failed}, now);
    store.prune_one({State::done}, Time());
    store.prune_one({State::done}, now);
    store.plan(7);
    store.rounds(task);
    store.summaries(7);
    store.output_after(7, 0);
    store.piece_after(7, Piece::diff, 0);
    store.drop_pieces(7, Piece::diff);
}

void run_history_queries(Store& store, Time now) {
    store.events_after(0, {}, 3);
    store.events_after(0, 7, 3);
    store.last_event();
    store.remove_event_texts(7);
    store.remove_event(17);
    store.take_task_to_erase();
    store.audit_after(0, {}, {}, 3);
    store.audit_after(0, {}, now, 3);
    store.audit_after(0, 7, now, 3);
    store.last_audit();
    store.prune_audit(Time(), kLongHistory, 3);
    store.prune_audit(now, kLongHistory, 3);
    store.spending({SpendingKey::flock}, "1970");
}

void run_job_queries(JobStore& jobs) {
    jobs.state("old");
    jobs.offer("old", {"new", "{}", {.replaces = "ne"}});
    jobs.item("old", "new");
    jobs.item_state("old", "new");
    jobs.waiting_keys("old");
    jobs.waiting_count("old");
    jobs.held_items("old", 3);
    jobs.item_counts("other");
    jobs.set_item_state("old", "new", ItemState::left);
    jobs.withdraw("old", "new");
    jobs.withdraw_all_but("old", {"new"});
    jobs.forget_left("old");
    OutboxEntry entry;
    jobs.add(entry);
    jobs.entry(entry.id);
    jobs.entries(false, 3);
    jobs.entries(true, 3);
    jobs.unsettled_push(7);
    jobs.stuck_entries(3);
    jobs.lane_heads();
    jobs.entry_counts();
    jobs.prune_entries();
    jobs.remove(entry);
}

}  // namespace

TEST_CASE("no query reads through a long history") {
    const TemporaryFolder folder;
    const fs::path file = folder.path / "pastor.db";
    const StepCounter counter;
    DeskHead head(config_of(""), file);
    head.end(head.submit());
    add_long_history(file);
    head.now += Seconds(1);

    StepCounter::steps.clear();
    const TaskId id = head.submit();
    head.report(id, event::Output{"text"});
    head.report(id, event::Spent{"m", {.cost_usd = 1}});
    head.end(id);
    run_task_queries(head.store, head.now);
    run_history_queries(head.store, head.now);
    run_job_queries(head.ledger.job_store());

    const auto statements = std::exchange(StepCounter::steps, {});
    CHECK(statements.size() > 70);
    for (const auto& [sql, steps] : statements) {
        INFO(sql);
        CHECK(steps < kLongHistory / 4);
        // SQLite counts a whole table in one step.
        CHECK(rows_in(file, "EXPLAIN " + sql).find(" Count ") == std::string::npos);
    }
}

}  // namespace pastor::test
