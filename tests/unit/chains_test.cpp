#include "head/state/chains.hpp"

#include <fmt/core.h>

#include "head/state/actions.hpp"
#include "head/state/delivery.hpp"
#include "tests/unit/desk_work.hpp"

namespace pastor::test {

TEST_CASE("a child waits for all of its parents, and says when one has failed") {
    DeskWork desk;
    desk.shell("one");
    desk.shell("two");
    const TaskId child = desk.shell("three", {"--after", "t-1", "t-2"});
    desk.end(1);
    desk.end(2, Ending::failed);
    CHECK(desk.ledger.task(child).error() == "waits, since t-2 failed; resume, retry or close it");
    CHECK(chains::finished_parents(desk.ledger.board()) == std::vector<TaskId>{2});

    SECTION("it follows a resume, though the other was closed once it was done") {
        desk.task_json({"close", "1"});
        desk.task_json({"resume", "2"});
        CHECK_FALSE(desk.ledger.task(child).error());
        desk.report(2, event::Summarised{"partial: half"});
        desk.end(2);
        CHECK_THAT(desk.ledger.task(child).error().value(),
                   Catch::Contains("its summary says partial"));
        desk.task_json({"done", "2", "--summary", "done"});
        CHECK(desk.ledger.task(child).state() == State::starting);
    }
    SECTION("it closes with that one") {
        desk.task_json({"close", "2"});
        CHECK(desk.ledger.task(child).state() == State::closed);
        CHECK_THAT(desk.task_error({"run", "x", "--after", "2"}), Catch::Contains("was closed"));
    }
}

TEST_CASE("a child keeps its parent's change, whatever becomes of the parent") {
    DeskWork desk;
    const TaskId parent = desk.start({"--deny", "Bash(curl:*)"});
    const TaskId child = desk.shell("true", {"--from", "1"});
    desk.work(parent, 'a');
    CHECK(desk.ledger.task(child).state() == State::queued);
    desk.send_bundle(parent);

    const Plan plan = desk.starts.back().plan;
    CHECK(plan.change ==
          Change{parent, std::string(40, '0'), std::string(40, 'a'), std::string(40, 'a')});
    CHECK(patterns_of(plan.lists.deny) == Strings{"Bash(curl:*)"});
    desk.ledger.store().drop_pieces(parent, Piece::bundle);
    CHECK(desk.store.start_bundle(child) == "abcd");
    desk.end(child, Ending::failed);
    const TaskId retry = count_at(desk.task_json({"retry", "2"}), "id");
    CHECK((desk.starts.back().plan.change == plan.change &&
           desk.starts.back().plan.lists.deny == plan.lists.deny));
    desk.store.drop_start_bundle(child);
    CHECK(desk.store.start_bundle(retry) == "abcd");
}

TEST_CASE("a child inherits a stranger's mark and a sandbox, but not that a plan only read") {
    DeskWork desk;
    Request request = desk.in_worktree();
    request.needs_containment = true;
    request.stranger = "mallory wrote it";
    request.layer.profile = "review";
    desk.submit(request);
    CHECK_THAT(desk.task_error({"run", "Do it", "--from", "1"}),
               Catch::Contains("a stranger wrote"));
    CHECK(desk.task({"run", "Do it", "--after", "1"}).exit_code == 0);

    desk.task_json({"run", "Do it", "--from", "1", "--isolation", "sandbox"});
    const Task grandchild = desk.ledger.task(desk.shell("true", {"--from", "3"}));
    CHECK(grandchild.setup->containment.level == Isolation::sandbox);
    CHECK(delivery::stranger_behind(desk.store, grandchild) == "mallory wrote it");
    const Strings denies = patterns_of(grandchild.setup->lists.deny);
    CHECK((contains(denies, "Bash(git push:*)") && !contains(denies, "Edit")));
}

TEST_CASE("a child may touch and reach no more than its parent") {
    DeskWork desk;
    Request request = desk.in_worktree();
    request.layer.isolation = Isolation::sandbox;
    request.layer.no_touch = {"migrations"};
    request.layer.sandbox.network.emplace();
    desk.submit(request);
    const Task child = desk.ledger.task(desk.shell("true", {"--from", "1"}));
    CHECK(child.setup->containment.no_touch == Strings{"migrations"});
    CHECK(child.request->layer.sandbox.network == Strings{});
    CHECK(
        desk.ledger.task(desk.shell("true", {"--after", "1"})).setup->containment.no_touch.empty());
}

TEST_CASE("a batch with a cycle or an unknown name is refused whole") {
    DeskWork desk;
    const auto refusal = [&](std::string_view lines) {
        return desk.task_error({"run", "--batch", "-"}, lines);
    };
    CHECK(refusal(R"({"prompt": "x"}
                     {"prompt": "x", "name": "a", "after": "b"}
                     {"prompt": "x", "name": "b", "from": "a"})") ==
          "stdin:2: it waits for itself, in a cycle of a, b; nothing was queued");
    CHECK_THAT(refusal(R"({"prompt": "x", "name": "plan"}
                          {"prompt": "x", "after": ["plam"]})"),
               Catch::Contains("stdin:2: no line and no task is called \"plam\"; did you mean"));
    CHECK_THAT(refusal(R"({"prompt": "x", "after": "t-1"})"),
               Catch::Contains("no line and no task"));
    CHECK_THAT(refusal(R"({"prompt": "x", "name": "t-4"})"),
               Catch::Contains("looks like a task's id"));
    CHECK_THAT(refusal(R"({"prompt": "x", "check": [1]})"), Catch::Contains("a list of strings"));
    CHECK(desk.store.last_task_id() == 0);
}

TEST_CASE("a long chain closes with its first task") {
    DeskWork desk;
    std::string lines;
    for (int number = 500; number > 0; --number) {
        lines += fmt::format("{{\"prompt\": \"x\", \"name\": \"n{}\", \"after\": [{}]}}\n", number,
                             number > 1 ? fmt::format("\"n{}\"", number - 1) : "");
    }
    desk.task_json({"run", "--batch", "-", "--agent", "shell"}, lines);
    REQUIRE((desk.starts.size() == 1 && desk.starts[0].plan.task == 500));
    desk.transaction([&] { actions::close(desk.ledger, 500); });
    CHECK(desk.ledger.board().live.ids().size() == 1);
}

TEST_CASE("tries take the agents in turn, and compare puts what has passed first") {
    DeskWork desk(config_of("", "machine = [{name = 'local', local = true, max_agents = 3}]"));
    const Json tries =
        desk.task_json({"run", "Work", "--repo", "~/app", "--check", "make", "--attempts", "1",
                        "--tries", "3", "--agent", "claude,codex"});
    CHECK((tries[0]["agent_name"] == "claude" && tries[1]["agent_name"] == "codex" &&
           tries[2]["agent_name"] == "claude"));
    desk.work(1, {});
    desk.work(2, 'b');
    desk.check(2, 1);
    desk.check(2, 0);
    desk.work(3, 'c');
    desk.check(3, 0);
    const Json ranked = desk.task_json({"compare", "2"});
    CHECK((ranked[0]["id"] == 3 && ranked[1]["id"] == 2 && ranked[2]["id"] == 1));
    CHECK(desk.task({"run", "Work", "--agent", "claude", "--agent", "codex"}).exit_code == 2);
}

}  // namespace pastor::test
