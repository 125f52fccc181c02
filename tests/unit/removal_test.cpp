#include "head/state/workspaces.hpp"
#include "tests/unit/desk_work.hpp"

namespace pastor::test {
namespace {

using Action = frame::WorkspaceRequest::Action;

/// A task that has ended with a change, of which the head has a bundle.
struct Ended {
    Ended() {
        desk.work(id, '1');
        desk.transaction([&] { workspaces::fetch_bundle(desk.ledger, desk.ledger.task(id)); });
        desk.send_bundle(id);
    }

    Workspace workspace() { return desk.ledger.task(id).workspace.value(); }

    void mark_kept() {
        desk.transaction([&] { workspaces::mark_kept(desk.ledger, id, "a branch"); });
    }

    void keep_with_other_work() {
        mark_kept();
        answer({.action = Action::release, .left = {"It has a stash."}, .stays = true});
    }

    void discard() {
        desk.transaction([&] { workspaces::discard(desk.ledger, id); });
    }

    void answer(frame::WorkspaceReply reply) {
        reply.task = id;
        desk.receive("local", reply);
    }

    std::vector<Action> asked_on(const MachineFrame& frame) {
        desk.workspace_requests.clear();
        desk.receive("local", frame);
        std::vector<Action> actions;
        actions.reserve(desk.workspace_requests.size());
        for (const auto& request : desk.workspace_requests) {
            actions.push_back(request.action);
        }
        return actions;
    }

    std::vector<Action> asked_after(Seconds wait) {
        desk.now += wait;
        return asked_on(frame::Pong{});
    }

    DeskWork desk;
    TaskId id = desk.start({});
};

}  // namespace

TEST_CASE("a removal that failed is asked for again, until it works") {
    Ended task;
    Action action = Action::remove;
    SECTION("after keep") {
        action = Action::release;
        task.mark_kept();
    }
    SECTION("after discard") { task.discard(); }
    SECTION("after the discard of a kept one's other work") {
        task.keep_with_other_work();
        task.discard();
    }

    for (int failures = 0; failures < 2; ++failures) {
        task.answer({.action = action, .error = "no space"});
        CHECK(task.workspace().removal_error == "no space");
        CHECK(task.asked_after(Seconds(29)).empty());
        CHECK(task.asked_after(Seconds(1)) == std::vector{action});
    }
    task.answer({.action = action});
    CHECK_FALSE(task.workspace().is_held());
    CHECK(task.asked_after(Seconds(60)).empty());
}

TEST_CASE("a discard waits for its machine's answer, and no longer if that is a failure") {
    Ended task;
    const Json request{{"op", "task.discard"}, {"id", task.id}};
    for (int tries = 0; tries < 2; ++tries) {
        Call call = task.desk.call_for(request);
        task.desk.transaction([&] { handle(call); });
        CHECK_FALSE(call.feed(false));
        task.answer({.action = Action::remove, .error = "no space"});
        CHECK(call.feed(false).value().at("ok").at("left").get<Strings>() ==
              Strings{"Its workspace could not be removed, which pastor will try again: no space"});
    }
    CHECK(task.desk.count_of("task.discarded") == 1);
}

TEST_CASE("a failed removal does not hide the other work that a workspace holds") {
    Ended task;
    task.keep_with_other_work();
    task.answer({.action = Action::release, .error = "no space"});
    CHECK(task.workspace().left == Strings{"It has a stash."});
    CHECK(task.asked_after(Seconds(30)) == std::vector{Action::release});
}

TEST_CASE("a round gets the kept change, since a failed removal may have got halfway") {
    Ended task;
    if (GENERATE(false, true)) {
        task.keep_with_other_work();
    } else {
        task.mark_kept();
    }
    task.answer({.action = Action::release, .error = "no space"});
    task.desk.task_json({"send", task_name(task.id), "More"});
    CHECK(task.desk.starts.back().plan.change.value().tip == std::string(40, '1'));
}

TEST_CASE("other work stays if its task is kept again while its machine is away") {
    Ended task;
    task.keep_with_other_work();
    Ledger& ledger = task.desk.ledger;
    task.desk.transaction([&] {
        ledger.machine("local").channel = Channel::lost;
        workspaces::keep(
            ledger, task.id,
            {.branch = "fix", .destination = Destination{Delivery::pr, "https://forge/o/r", {}}});
    });
    REQUIRE(task.workspace().state == Workspace::State::delivering);

    frame::Hello hello{kProtocolVersion, "instance", {}, 0};
    hello.workspaces = {task.id};
    CHECK(task.asked_on(hello) == std::vector{Action::release});
}

}  // namespace pastor::test
