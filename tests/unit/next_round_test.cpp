#include "head/state/next_round.hpp"

#include "tests/unit/desk_work.hpp"

namespace pastor::test {

TEST_CASE("a check that has had its round gets another only for a mention") {
    DeskWork desk;
    const TaskId id = desk.start({});
    desk.work(id, std::nullopt);
    Task task = desk.ledger.task(id);
    task.workspace.reset();
    Thread thread{.repo = {}, .pull = OwnPull{.tried_checks = {"tests"}}};
    thread.follow.on = FollowSettings::all_triggers();
    thread.follow.delay = Seconds(0);
    const ThreadReport report{.pull = PullReport{.ci = CiState::failed, .failures = {{"tests"}}}};
    const auto decide = [&] { return following::next_round(thread, report, task, desk.now); };

    const std::string told = std::get<threads::Stall>(decide()).key;
    thread.waiting.push_back({"1", Comment::Kind::mention});
    CHECK(std::get<Work>(decide()).failures.size() == 1);

    thread.take_comments();
    ++thread.rounds;
    CHECK(std::get<threads::Stall>(decide()).key != told);
}

}  // namespace pastor::test
