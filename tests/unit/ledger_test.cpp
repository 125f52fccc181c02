#include <SQLiteCpp/SQLiteCpp.h>

#include "core/store/schema.hpp"
#include "head/state/workspaces.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {

TEST_CASE("a transaction that fails leaves nothing in memory, on disk or on the wire") {
    DeskHead head(config_of(""));
    CHECK_THROWS(head.transaction([&] {
        actions::submit(head.ledger, {{}, "the prompt", {}});
        dispatch(head.ledger);
        throw std::runtime_error("the disk is full");
    }));
    CHECK(head.ledger.board().live.ids().empty());
    CHECK_FALSE(head.store.task(1));
    CHECK(head.starts.empty());
    CHECK(head.submit() == 1);
}

TEST_CASE("a piece of a running task's diff counts once, though its transaction is tried again") {
    DeskHead head(config_of(""));
    const TaskId id = head.submit(head.in_worktree());
    head.report(id, event::Started{{}, Checkout{"/work", std::string(40, '0'), ""}});
    std::shared_ptr<const LiveDiff> diff;
    head.transaction([&] { diff = workspaces::peek(head.ledger, head.ledger.task(id)); });
    const frame::WorkspaceReply piece{
        .task = id, .action = frame::WorkspaceRequest::Action::peek, .bytes = "+x", .last = false};

    head.receive("local", piece);
    CHECK_THROWS(head.transaction([&] {
        on_frame(head.ledger, "local", piece);
        throw Error("protocol_error", "another machine lied");
    }));
    head.receive("local", piece);
    CHECK(diff->text == "+x+x");
}

TEST_CASE("a task that follows a pull request is pruned only once it is discarded") {
    DeskHead head(config_of(""));
    const TaskId id = head.submit();
    head.end(id);
    Thread thread;
    thread.task = id;
    thread.pull.emplace();
    thread.follow.on = {Trigger::conflicts};
    head.transaction([&] { head.ledger.save(thread); });
    const auto prune_as = [&](Workspace::State state) {
        Task task = head.ledger.task(id);
        task.workspace.emplace().state = state;
        head.store.save(task, {});
        return head.store.prune_one({State::done}, head.now, {}).has_value();
    };
    CHECK_FALSE(prune_as(Workspace::State::kept));
    CHECK(prune_as(Workspace::State::discarded));
}

TEST_CASE("a replayed, skipped or foreign event is refused") {
    DeskHead head(
        config_of("", R"(machine = [{ name = "a", local = true }, { name = "b", local = true }])"));
    const std::string launch = head.ledger.task(head.submit()).round.launch;
    const auto send = [&](const char* machine, int seq) {
        return code_thrown_by([&] {
            head.receive(machine, frame::Report{launch, seq, event::Output{"x\n"}});
        });
    };
    CHECK(send("a", 1).empty());
    CHECK(send("a", 1) == "protocol_error");
    CHECK(send("a", 3) == "protocol_error");
    CHECK(send("b", 2) == "protocol_error");
    head.receive("b", frame::Tail{launch, 1, "planted"});
    head.receive("b", frame::Gone{launch, true, "lie"});
    CHECK(head.store.last_output(1, 10).text + head.store.tail(1) == "x\n");
    CHECK(head.ledger.task(1).live());
}

TEST_CASE("a machine cannot get a started round started again by saying that it lacks something") {
    DeskHead head(
        config_of("", R"(machine = [{ name = "a", local = true }, { name = "b", local = true }])"));
    head.end(head.submit(), Ending::lacking);
    CHECK(head.ledger.task(1).state() == State::failed);
    CHECK(head.starts.size() == 1);
}

TEST_CASE("a machine that floods one round fails it, and fills no disk") {
    DeskHead head(config_of(""));
    const TaskId id = head.submit();
    for (int count = 0; count < 70; ++count) {
        head.report(id, event::Output{std::string(1 << 20, 'x')});
    }
    CHECK(head.ledger.task(id).state() == State::failed);
    CHECK(head.store.last_output(id, 1).text.size() <= 64 << 20);
}

TEST_CASE("follow-ups survive a failed round, and come after its resumption") {
    DeskHead head(config_of(""));
    const TaskId id = head.submit();
    head.transaction([&] { actions::send(head.ledger, id, "a follow-up"); });
    head.end(id, Ending::failed);
    head.transaction([&] { actions::resume(head.ledger, id, {}); });
    head.end(id);
    REQUIRE(head.starts.size() == 3);
    CHECK(head.starts[1].prompt == "the prompt");
    CHECK(head.starts[2].prompt == "a follow-up");
}

TEST_CASE("migrations run from where a database is, all or none") {
    SQLite::Database database(":memory:", SQLite::OPEN_READWRITE);
    migrate(database, migrations());
    std::vector<const char*> steps(migrations().begin(), migrations().end());
    steps.insert(steps.end(), {"CREATE TABLE later (x)", "nonsense"});
    CHECK_THROWS(migrate(database, steps));
    CHECK_FALSE(database.tableExists("later"));

    steps.pop_back();
    migrate(database, steps);
    CHECK(database.tableExists("later"));
    CHECK(code_thrown_by([&] { migrate(database, migrations()); }) == "store_error");
}

}  // namespace pastor::test
