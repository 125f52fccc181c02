#include <sqlite3.h>

#include "core/base/json.hpp"
#include "core/store/schema.hpp"
#include "head/retention/batch.hpp"
#include "tests/unit/database.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {
namespace {

/// As release 1.0.0 left it: t-1 is pruned, t-2 to t-200 are done, and the even ones are unread.
void make_released_database(const fs::path& file) {
    SQLite::Database database(file, kReadWrite);
    migrate(database, migrations().first(6));
    database.exec("PRAGMA journal_mode = WAL");
    for_ids(database, 2, 200, R"(
        INSERT INTO tasks (id, state, flock, job, live, of_note, finished_at, body)
        SELECT n, 'done', 'default', 'run', 0, n % 2 = 0, 1, json_object(
            'id', n, 'state', 'done', 'seen', json(iif(n % 2, 'true', 'false')),
            'title', hex(zeroblob(2000)), 'round', json_object('number', 1)) FROM ids)");
    for_ids(database, 1, 200, R"(
        INSERT INTO events (task, record) SELECT n, json_object('at', 'then', 'task', json_object(
            'id', n, 'prompt', 'walrus', 'title', 'walrus', 'updated_at', 'then')) FROM ids)");
}

std::string contents_of_database(const fs::path& file) {
    return rows_in(file, "SELECT sql FROM sqlite_schema") + rows_in(file, "SELECT * FROM tasks") +
           rows_in(file, "SELECT * FROM spending") + rows_in(file, "PRAGMA user_version");
}

void check_upgrade_is_whole(const fs::path& file) {
    Store store(file);
    CHECK(store.task_count() == 199);
    CHECK(store.inbox_size() == 100);
    CHECK(store.task(200).value().state() == State::done);
    CHECK(read_events(store, 199, {}, 1).at(0)["task"]["prompt"] == "walrus");
}

/// Returns how many batches it took.
int prune_in_batches(DeskHead& head, const std::optional<PruneRules>& rules = {}) {
    int batches = 0;
    std::vector<TaskId> pruned;
    for (bool more = true; more; ++batches) {
        head.transaction([&] {
            more = prune_batch(head.ledger, rules.value_or(retention_rules(head.ledger)), pruned);
        });
    }
    head.store.erase_log();
    return batches;
}

}  // namespace

TEST_CASE("output leaves a task's body as it is, and is not asked for again after a restart") {
    const TemporaryFolder folder;
    const fs::path file = folder.path / "pastor.db";
    DeskHead head(config_of(""), file);
    const TaskId id = head.submit();
    head.report(id, event::Started{});
    const std::string body = rows_in(file, "SELECT body FROM tasks");
    head.now += Seconds(5);
    head.report(id, event::Output{"one\n"});
    head.report(id, event::Output{"two\n"});
    CHECK(rows_in(file, "SELECT body FROM tasks") == body);
    CHECK(head.ledger.task(id).round.seq == 3);
    CHECK(Json(Store(file).live_tasks().at(0)) == Json(head.ledger.task(id)));

    head.report(id, event::Summarised{"done: it"});
    CHECK(Json(Store(file).live_tasks().at(0)) == Json(head.ledger.task(id)));
}

TEST_CASE("a task is unread from each time that it finishes until a person looks") {
    DeskHead head(config_of(""));
    const auto counts = [&] {
        CHECK(std::ssize(head.store.inbox({}, 9)) == head.store.inbox_size());
        CHECK(std::ssize(head.store.troubled({}, 9)) == head.store.troubled_count());
        return fmt::format("{} tasks, {} unread, {} troubled", head.store.task_count(),
                           head.store.inbox_size(), head.store.troubled_count());
    };
    head.end(head.submit());
    head.end(head.submit(), Ending::failed);
    CHECK(counts() == "2 tasks, 2 unread, 1 troubled");
    head.transaction([&] { actions::resume(head.ledger, 2, {}); });
    head.store.mark_seen(1);
    CHECK(counts() == "2 tasks, 0 unread, 0 troubled");
    head.transaction([&] { actions::mark_done(head.ledger, 1, "partial: half", {}); });
    head.end(2, Ending::failed);
    CHECK(counts() == "2 tasks, 1 unread, 1 troubled");
    CHECK(head.store.dismiss({}, State::done, 9) == 0);
    head.store.prune_one({State::failed}, head.now);
    CHECK(counts() == "1 tasks, 0 unread, 0 troubled");
}

TEST_CASE("a list of several states is newest first, and no longer than its limit") {
    DeskHead head(config_of(""));
    for (const Ending how :
         {Ending::failed, Ending::finished, Ending::failed, Ending::timed_out, Ending::finished}) {
        head.end(head.submit(), how);
    }
    std::vector<TaskId> ids;
    for (const Task& task : head.store.list(
             {.all = true, .states = {State::failed, State::done, State::failed}, .limit = 3})) {
        ids.push_back(task.id);
    }
    CHECK(ids == std::vector<TaskId>{5, 3, 2});
}

TEST_CASE("retention prunes only what it names, and nothing that is still needed") {
    const auto& [settings, left] = GENERATE(table<std::string, std::string>({
        {"", "tasks 1 2 3 4, audit 1 2 3 4, 11 events"},
        {"retention.tasks = '90d'", "tasks 2 3 4, audit 1 2 3 4, 11 events"},
        {"retention.tasks = '92d'", "tasks 1 2 3 4, audit 1 2 3 4, 11 events"},
        {"retention.events = '90d'", "tasks 1 2 3 4, audit 1 2 3 4, 2 events"},
        {"retention.audit = '90d'", "tasks 1 2 3 4, audit 4, 11 events"},
        {"retention.audit = '90d'\naudit.syslog = '/none'",
         "tasks 1 2 3 4, audit 2 3 4, 11 events"},
        {"retention.audit = '90d'\naudit = { syslog = '/none', url = 'http://localhost' }",
         "tasks 1 2 3 4, audit 1 2 3 4, 11 events"},
    }));
    DeskHead head(config_of(settings));
    head.end(head.submit());
    head.report(head.submit(), event::Started{});
    const TaskId unkept = head.submit(head.in_worktree());
    head.report(unkept, event::Started{.checkout = Checkout{"/work", "base", ""}});
    head.report(unkept, event::Changed{true, "tip"});
    head.report(unkept, event::Ended{Ending::finished});
    head.store.set_meta("audit_reached.syslog", "1");
    head.now += std::chrono::days(91);
    head.report(head.submit(), event::Started{});

    prune_in_batches(head);
    std::string found = "tasks";
    for (TaskId id = 1; id <= 4; ++id) {
        found += head.store.has_task(id) ? fmt::format(" {}", id) : "";
    }
    found += ", audit";
    for (const Entry& record : head.store.audit_after(0, {}, {}, 9)) {
        found += fmt::format(" {}", record.cursor);
    }
    CHECK(fmt::format("{}, {} events", found, read_events(head.store, 0, {}, 99).size()) == left);
}

TEST_CASE("a mistake in [retention] is an error") {
    for (const char* line : {"tasks = 90", "tasks = '0d'", "events = 'ever'"}) {
        CHECK(first_error(problems_in(fmt::format("[retention]\n{}", line))) != nullptr);
    }
}

TEST_CASE("pruning a database of the first release takes batches, and gives the disk back") {
    const TemporaryFolder folder;
    const fs::path file = folder.path / "pastor.db";
    make_released_database(file);
    DeskHead head(config_of(""), file);
    const auto before = fs::file_size(file);

    CHECK(prune_in_batches(head, {{{State::done}, head.now}}) > 3);
    CHECK(head.store.task_count() == 0);
    CHECK(fs::file_size(file) < before - 199 * 4000);
    CHECK(read_file(file, before).value().find("walrus") == std::string::npos);
    CHECK(read_events(head.store, 0, 1, 9).at(0)["task"]["id"] == 1);
}

TEST_CASE("an upgrade that fails in the middle leaves the database as it was") {
    const TemporaryFolder folder;
    const fs::path file = folder.path / "pastor.db";
    make_released_database(file);
    rows_in(file, "UPDATE tasks SET body = '?' || body WHERE id = 100");
    const std::string before = contents_of_database(file);

    CHECK(code_thrown_by([&] { const Store store(file); }) == "store_error");
    CHECK((contents_of_database(file) == before));
    rows_in(file, "UPDATE tasks SET body = substr(body, 2) WHERE id = 100");
    check_upgrade_is_whole(file);
}

TEST_CASE("an upgrade that a crash cuts short is done again") {
    const TemporaryFolder folder;
    const fs::path file = folder.path / "pastor.db";
    make_released_database(file);
    const std::string before = contents_of_database(file);

    // A crash leaves the files as they are at that moment.
    std::vector<fs::path> crashes;
    std::function<void()> crash = [&] {
        const fs::path& copy = crashes.emplace_back(folder.path / std::to_string(crashes.size()));
        fs::copy(file, copy);
        fs::copy(file.string() + "-wal", copy.string() + "-wal");
    };
    SQLite::Database database(file, kReadWrite);
    database.exec("PRAGMA cache_size = 5; SELECT count(*) FROM tasks");
    sqlite3_progress_handler(
        database.getHandle(), 12'000,
        [](void* call) {
            (*static_cast<std::function<void()>*>(call))();
            return 0;
        },
        &crash);
    migrate(database, migrations());

    REQUIRE(crashes.size() >= 2);
    CHECK(fs::file_size(crashes.back().string() + "-wal") > 0);
    for (const fs::path& copy : crashes) {
        CHECK((contents_of_database(copy) == before));
        check_upgrade_is_whole(copy);
    }
}

}  // namespace pastor::test
