#include "head/state/actions.hpp"
#include "head/state/delivery.hpp"
#include "head/state/reports.hpp"
#include "tests/unit/desk_work.hpp"

namespace pastor::test {

TEST_CASE("a failed check goes back to the agent until its attempts are used") {
    DeskWork desk;
    const TaskId id = desk.start({"--check", "make", "--attempts", "2"});
    desk.work(id, 'a');
    desk.check(id, 2, "no such rule");
    CHECK(desk.starts.back().plan.check.value().subject == CheckSubject::base);
    desk.check(id, 0);
    CHECK_THAT(desk.starts.back().prompt, Catch::Contains("exit code 2: make") &&
                                              Catch::Contains("no such rule") &&
                                              !Catch::Contains("without your change"));

    desk.work(id, 'b');
    desk.check(id, 2, "still none");
    CHECK(desk.ledger.task(id).error() == "check `make` failed with exit code 2, after 2 attempts");
    CHECK(desk.starts.size() == 5);  // The base is tried once.

    desk.task_json({"send", "1", "Try the other rule"});
    CHECK_THAT(desk.starts.back().prompt,
               Catch::Contains("still none") && Catch::EndsWith("Try the other rule"));
    desk.work(id, 'c');
    desk.check(id, 0);
    CHECK(desk.ledger.task(id).has_passed());
    CHECK(desk.count_of("task.done") == 1);
}

TEST_CASE("attempts stop when a round changes nothing, or the budget is spent") {
    DeskWork desk;
    const TaskId id = desk.start({"--check", "make", "--budget", "1"});
    desk.work(id, 'a');
    desk.check(id, 1);
    desk.check(id, 1);
    SECTION("the same commit") {
        desk.work(id, 'a');
        CHECK(desk.ledger.task(id).error() ==
              "check `make` failed with exit code 1 (the base fails it too); round 2 then changed "
              "nothing");
        // A person may have put the cause right.
        desk.task_json({"resume", "1"});
        desk.work(id, 'a');
        CHECK(desk.starts.back().plan.check);
    }
    SECTION("no change at all, after a resume") {
        desk.work(id, 'a');
        desk.task_json({"resume", "1"});
        desk.work(id, {});
        CHECK_THAT(desk.ledger.task(id).error().value(), Catch::EndsWith("undid the whole change"));
    }
    SECTION("no change at all") {
        desk.work(id, {});
        CHECK_THAT(desk.ledger.task(id).error().value(), Catch::EndsWith("undid the whole change"));
    }
    SECTION("the budget") {
        desk.report(id, event::Spent{"model", {.cost_usd = 1}});
        desk.work(id, 'b');
        desk.check(id, 1);
        CHECK_THAT(desk.ledger.task(id).error().value(), Catch::Contains("reached its budget"));
    }
}

TEST_CASE("a check that passed does not speak for a later change") {
    DeskWork desk;
    const TaskId id = desk.start({"--check", "make"});
    desk.work(id, 'a');
    desk.check(id, 0);
    CHECK_THAT(desk.task({"compare", "1"}).out, Catch::Contains("1 passed"));
    desk.task_json({"send", "1", "More"});
    desk.report(id, event::Started{{}, Checkout{"/work", std::string(40, '0'), ""}});
    desk.report(id, event::Changed{true, std::string(40, 'b')});
    desk.report(id, event::Ended{Ending::timed_out});
    CHECK_THAT(desk.task({"compare", "1"}).out,
               Catch::Contains("outdated") && !Catch::Contains("passed"));
}

TEST_CASE("a script is never given a check's output to run") {
    DeskWork desk;
    const TaskId id = desk.start({"--check", "make", "--agent", "shell"});
    desk.work(id, 'a');
    desk.check(id, 1, "rm -r ~");
    desk.check(id, 0);
    REQUIRE(desk.ledger.task(id).state() == State::failed);
    desk.task_json({"resume", "1"});
    CHECK(desk.starts.back().prompt == "Work");
}

TEST_CASE("a follow-up is checked, and not the round before it") {
    DeskWork desk;
    const TaskId id = desk.start({"--check", "make"});
    desk.task_json({"send", "1", "And more"});
    desk.work(id, 'a');
    CHECK(desk.starts.back().prompt == "And more");
    CHECK(desk.count_of("task.done") == 0);

    desk.work(id, 'b');
    desk.task_json({"send", "1", "At once", "--now"});
    desk.report(id, event::Ended{Ending::stopped});
    CHECK(desk.starts.back().prompt == "At once");
    CHECK(desk.count_of("task.failed") == 0);
}

TEST_CASE("an interruption is sent again when the link comes back") {
    DeskWork desk;
    const TaskId id = desk.start({});
    desk.report(id, event::Started{});
    desk.report(id, event::ConversationStarted{"conversation"});
    const auto stops_at_hello = [&] {
        const frame::Hello hello{kProtocolVersion, "instance", {desk.ledger.task(id).round.launch}};
        const Effects effects = desk.ledger.transaction(desk.now, [&] {
            on_link_down(desk.ledger, "local", Channel::lost, "it was cut");
            on_frame(desk.ledger, "local", hello);
        });
        return std::count_if(effects.frames.begin(), effects.frames.end(), [](const auto& sent) {
            const auto& [machine, frame] = sent;
            return std::holds_alternative<frame::Tell>(frame);
        });
    };
    CHECK(stops_at_hello() == 0);
    desk.task_json({"send", "1", "At once", "--now"});
    CHECK(stops_at_hello() == 1);
}

TEST_CASE("only a person's word ends a task unchecked, and that is not delivered") {
    DeskWork desk;
    Request request = desk.in_worktree();
    request.deliver = Destination{};
    request.layer.check = {"make"};
    const TaskId id = desk.submit(request);
    desk.work(id, 'a');
    desk.report(id, event::Started{});
    desk.transaction([&] { actions::mark_done(desk.ledger, id, "done", Summary::Source::agent); });
    CHECK(desk.ledger.task(id).state() == State::running);

    desk.task_json({"done", "1"});
    desk.report(id, event::Ended{Ending::stopped});
    Task task = desk.ledger.task(id);
    CHECK(desk.task_json({"describe", "1"})["caveat"] == "it was marked done before it had passed");
    CHECK_FALSE(delivery::due_to(desk.ledger, task));
    task.verification.result = Verification::Result::passed;
    CHECK(delivery::due_to(desk.ledger, task));
}

TEST_CASE("a check gets the task's denies, and nothing that is its agent's") {
    DeskWork desk(
        config_of("[agents.claude]\nenv = {AGENT_KEY = 'its own'}\n[repos.app]\npath = "
                  "'~/app'\ncheck = 'lint'\nenv = {MODE = 'test'}"));
    const TaskId id = desk.start({"--check", "make", "--deny", "Bash(curl:*)"});
    REQUIRE(desk.starts.back().plan.env.contains("AGENT_KEY"));
    desk.work(id, 'a');
    const Plan& plan = desk.starts.back().plan;
    CHECK(plan.check.value().commands == Strings{"lint", "make"});
    CHECK(patterns_of(plan.lists.deny) == Strings{"Bash(curl:*)"});
    CHECK((plan.env.contains("MODE") && !plan.env.contains("AGENT_KEY")));
}

TEST_CASE("checks and reviews that could not work are refused at once") {
    DeskWork desk;
    const auto refusal = [&](Strings flags) {
        flags.insert(flags.begin(), {"run", "Work", "--repo", "~/app"});
        return desk.task_error(flags);
    };
    CHECK(refusal({"--check", " "}) == "a check is empty");
    CHECK_THAT(refusal({"--check", "make", "--profile", "review"}),
               Catch::Contains("is read-only"));
    CHECK_THAT(refusal({"--check", "make", "--deny", "Bash"}),
               Catch::Contains("denies every command"));
    CHECK_THAT(refusal({"--review", "shell"}), Catch::StartsWith("its reviewer could not run"));
    CHECK_THAT(refusal({"--attempts", "21"}), Catch::Contains("from 1 to 20"));
    CHECK(desk.store.last_task_id() == 0);
}

TEST_CASE("a reviewer only reads, spends the task's budget, and closes with it") {
    DeskWork desk;
    const TaskId id = desk.start({"--review", "claude", "--budget", "3"});
    desk.report(id, event::Spent{"model", {.cost_usd = 1}});
    desk.work(id, 'a');
    desk.send_bundle(id);
    const Plan plan = desk.starts.back().plan;
    CHECK((plan.task == 2 && plan.reviews && plan.mode == Mode::read_only &&
           plan.allowance.budget == 2));

    SECTION("an objection that uses the rest") {
        desk.report(2, event::Spent{"model", {.cost_usd = 2}});
        desk.report(2, event::Summarised{"It leaks", ReviewVerdict::object});
        desk.end(2);
        CHECK_THAT(desk.ledger.task(id).error().value(),
                   Catch::Contains("objects: It leaks, and it reached its budget"));
    }
    SECTION("closing") {
        desk.transaction([&] { actions::close(desk.ledger, id); });
        CHECK(desk.ledger.task(2).state() == State::closed);
    }
}

}  // namespace pastor::test
