#include <SQLiteCpp/SQLiteCpp.h>

#include "core/base/json.hpp"
#include "core/store/schema.hpp"
#include "core/tasks/input.hpp"
#include "head/state/helpers.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {
namespace {

/// Each round as "number kind cause machine end".
Strings history_of(DeskHead& head, TaskId id) {
    Strings lines;
    for (const Round& round : head.store.rounds(head.ledger.task(id))) {
        lines.push_back(fmt::format("{} {} {} {} {}", round.number, name_of(round.kind),
                                    name_of(round.cause), round.machine.value_or("-"),
                                    round.end ? name_of(round.end->state) : "-"));
    }
    return lines;
}

/// The task that a row of release 1.0.0 becomes.
Task migrated(const std::string& fields) {
    constexpr std::size_t kSchemaOfRelease = 6;
    const TemporaryFolder folder;
    const fs::path file = folder.path / "pastor.db";
    Json body =
        parse_json(R"({"id":1,"machine":"desk","request":{"repo":"~/app"},"round":{"number":1}})");
    body.merge_patch(parse_json("{" + fields + "}"));
    {
        SQLite::Database database(file, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
        migrate(database, migrations().first(kSchemaOfRelease));
        SQLite::Statement insert(
            database,
            "INSERT INTO tasks (id, state, flock, machine, job, live, of_note, finished_at, body)"
            " VALUES (1, ?1 ->> 'state', 'all', ?1 ->> 'machine', 'run', ?1 ->> 'finished_at' IS "
            "NULL"
            " OR ?1 ->> '$.round.placed' IS 1, 1, ?1 ->> 'finished_at', ?1)");
        insert.bind(1, body.dump());
        insert.exec();
    }
    return Store(file).task(1).value();
}

}  // namespace

TEST_CASE("each round is kept with why it began and how it ended") {
    DeskHead head(config_of(""));
    const TaskId id = head.submit();
    head.end(id, Ending::failed);
    head.transaction([&] { actions::resume(head.ledger, id, {}); });
    head.end(id, Ending::question);
    head.transaction([&] { actions::send(head.ledger, id, "an answer"); });
    head.report(id, event::Started{});
    head.report(id, event::Spent{"m", {.cost_usd = 0.25}});
    head.report(id, event::Ended{Ending::limited});
    head.transaction([&] { actions::close(head.ledger, id); });

    CHECK(history_of(head, id) ==
          Strings{"1 agent prompt local failed", "2 agent resume local blocked",
                  "3 agent follow-up local waiting", "4 agent wait - closed"});
    const auto rounds = head.store.rounds(head.ledger.task(id));
    CHECK_FALSE(rounds[1].usage);
    CHECK(rounds[2].usage.value().dollars() == 0.25);
}

TEST_CASE("a task that is closed holds its slot until its machine confirms the stop") {
    DeskHead head(config_of(""));
    const TaskId id = head.submit();
    head.report(id, event::Asked{"r1", "Bash", "ls"});
    CHECK(head.ledger.task(id).block() == Block::approval);

    head.transaction([&] { actions::close(head.ledger, id); });
    head.report(id, event::Asked{"r2", "Bash", "ls"});
    CHECK(head.ledger.task(id).state() == State::closed);
    CHECK(head.ledger.task(id).holds_slot());

    head.report(id, event::Ended{Ending::finished});
    CHECK_FALSE(head.ledger.task(id).live());
    CHECK(history_of(head, id) == Strings{"1 agent prompt local closed"});
}

TEST_CASE("a person's shell takes no slot and leaves nothing in the inbox") {
    DeskHead head(config_of("", R"(machine = [{ name = "a", local = true, max_agents = 1 }])"));
    const TaskId id = head.submit();
    head.report(id, event::Started{});
    TaskId shell = 0;
    head.transaction([&] { shell = actions::open_shell(head.ledger, id, "me"); });
    CHECK(head.ledger.task(shell).state() == State::starting);
    CHECK(head.ledger.board().index.load("a").total() == 1);

    head.end(shell);
    CHECK(history_of(head, shell) == Strings{"1 shell prompt a done"});
    CHECK(head.store.inbox_size() == 0);
}

TEST_CASE("a transaction that fails puts back all of the head's memory") {
    DeskHead head(config_of(""));
    const TaskId id = head.submit();
    head.report(id, event::Started{});
    CHECK_THROWS(head.transaction([&] {
        Ledger& ledger = head.ledger;
        ledger.book(ledger.task(id), {"provider", "m", {.cost_usd = 1}});
        ledger.set_gauge(id, Gauge{});
        ledger.set_hold("account", Hold{.until = Time::max(), .why = ""});
        ledger.set_trust("local", "~/app", true);
        ledger.set_cordon("local", "why");
        ledger.apply(id, input::EndRound{{Ending::finished}, ""});
        on_link_down(ledger, "local", Channel::lost, "cut");
        ledger.machine("new").failures = 1;
        throw std::runtime_error("the disk is full");
    }));
    const Board& board = head.ledger.board();
    CHECK(board.live.at(id).state() == State::running);
    CHECK(board.index.load("local").total() == 1);
    CHECK(board.state_of("local").channel == Channel::connected);
    CHECK(board.state_of("local").failures == 0);
    CHECK_FALSE(board.state_of("local").cordon);
    CHECK_FALSE(board.machines.contains("new"));
    CHECK(board.trusted.empty());
    CHECK(board.accounts.holds.empty());
    CHECK(board.accounts.of_provider.empty());
    CHECK(head.ledger.gauges().empty());
    CHECK(head.ledger.finishes(State::done) == 0);
}

TEST_CASE("a task of the first release reads as it did, in each of its states") {
    const std::string placed = R"("round":{"placed":true,"instance":"i")";
    for (const std::string& fields : {
             std::string(R"("state":"queued")"),
             std::string(R"("state":"queued","error":"can never be placed: no")"),
             std::string(R"("state":"waiting","error":"held")"),
             std::string(R"("state":"blocked","block":"trust",)"
                         R"("error":"repo not trusted; run: pastor trust add desk '~/app'")"),
             std::string(R"("state":"blocked","block":"question","error":"Which?")"),
             R"("state":"starting",)" + placed + "}",
             R"("state":"running",)" + placed + "}",
             R"("state":"blocked","block":"input",)"
             R"("error":"waits for you in `pastor task attach t-1`",)" +
                 placed + R"(,"idle":true})",
             R"("state":"blocked","block":"approval","error":"asks to use Bash(ls); answer with )"
             R"(`pastor task approve t-1` or `refuse`",)" +
                 placed +
                 R"(,"approvals":[{"asked":{"request":"r","tool":"Bash","detail":"ls"}}]})",
             R"("state":"closed","finished_at":5,)" + placed + "}",
             std::string(R"("state":"failed","error":"exit 3","exit_code":3,"finished_at":5)"),
         }) {
        CAPTURE(fields);
        const Json then = parse_json("{" + fields + "}");
        const Task task = migrated(fields);
        CHECK(Json(task.state()) == then["state"]);
        CHECK(Json(task.block()) == member(then, "block"));
        CHECK(Json(task.error()) == member(then, "error"));
        CHECK(Json(task.finished_at()) == member(then, "finished_at"));
        CHECK(Json(task.round.exit_code) == member(then, "exit_code"));
        CHECK((task.placed() ? task.placement()->instance : "") ==
              text_at(member(then, "round"), "instance"));
    }

    const Task shell = migrated(
        R"("state":"queued","machine":null,"request":{"machine":"desk","visit":{"host":7}})");
    CHECK(shell.round.kind == RoundKind::shell);
    CHECK(shell.workspace_owner() == 7);
    CHECK(shell.machine == "desk");
}

}  // namespace pastor::test
