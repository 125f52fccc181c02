#include "head/state/workspaces.hpp"
#include "tests/unit/desk_work.hpp"

namespace pastor::test {

TEST_CASE("a removal that failed is asked for again, until it works") {
    using Action = frame::WorkspaceRequest::Action;
    const Action action = GENERATE(Action::release, Action::remove);
    DeskWork desk;
    const TaskId id = desk.start({});
    desk.work(id, '1');
    desk.transaction([&] {
        if (action == Action::release) {
            workspaces::mark_kept(desk.ledger, id, "a branch");
        } else {
            workspaces::discard(desk.ledger, id);
        }
    });
    const auto answer = [&](const std::optional<std::string>& error) {
        desk.receive("local", frame::WorkspaceReply{.task = id, .action = action, .error = error});
        return desk.ledger.task(id).workspace.value();
    };
    const auto is_asked_after = [&](Seconds wait) {
        desk.workspace_requests.clear();
        desk.now += wait;
        desk.receive("local", frame::Pong{});
        return desk.workspace_requests.size() == 1 && desk.workspace_requests[0].action == action;
    };

    for (int failures = 0; failures < 2; ++failures) {
        CHECK(answer("no space").left == Strings{"Its workspace could not be removed: no space"});
        CHECK_FALSE(is_asked_after(Seconds(29)));
        CHECK(is_asked_after(Seconds(1)));
    }
    CHECK_FALSE(answer(std::nullopt).is_held());
    CHECK_FALSE(is_asked_after(Seconds(60)));
}

}  // namespace pastor::test
