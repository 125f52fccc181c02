#include "core/api/task_review.hpp"

#include "core/api/task_changes.hpp"
#include "tests/unit/desk_work.hpp"

namespace pastor::test {
namespace {

api::TaskReviewRow reviewed(DeskApi& desk, TaskId id) { return desk.call(api::TaskReview{id}); }

}  // namespace

TEST_CASE("a task's page offers just what can succeed") {
    DeskWork desk;
    const TaskId id = desk.start({"--budget", "1"});
    CHECK(reviewed(desk, id).offers.stop);
    CHECK_FALSE(reviewed(desk, id).offers.discard);

    desk.report(id,
                event::Started{{}, Checkout{"/work", std::string(40, '0'), "git@github.com:a/b"}});
    desk.report(id, event::Spent{"m", {.cost_usd = 2}});
    desk.report(id, event::Changed{true, std::string(40, '1')});
    desk.report(id, event::Ended{Ending::spent});
    api::TaskOffers offers = reviewed(desk, id).offers;
    CHECK((offers.resume && offers.retry && offers.branch && offers.pull && offers.discard));
    CHECK_FALSE((offers.stop || offers.send));
    CHECK(offers.spent == Strings{"budget"});
    CHECK(offers.pull_to == "https://github.com/a/b");

    desk.transaction([&] { desk.ledger.machine("local").channel = Channel::lost; });
    CHECK(desk.ask({{"op", "task.keep"}, {"id", id}})["error"]["code"] == "machine_unreachable");
    offers = reviewed(desk, id).offers;
    CHECK(reviewed(desk, id).workspace.value().keeping);
    CHECK_FALSE((offers.resume || offers.branch || offers.pull));
}

TEST_CASE("a task that waits for trust can go to a sandbox, or have just its repo trusted") {
    DeskApi desk;
    for (const char* repo : {"~/app", "~/app", "~/*"}) {
        desk.task_json({"run", "Work", "--repo", repo});
    }
    CHECK(reviewed(desk, 1).offers.trust == Strings{"local"});
    CHECK(desk.task_json({"sandbox", "1"})["isolation"] == "sandbox");
    CHECK(desk.starts.at(0).plan.containment.level == Isolation::sandbox);
    CHECK(desk.ledger.task(2).block() == Block::trust);
    CHECK_THAT(desk.task_error({"sandbox", "1"}), Catch::Contains("waits for trust"));

    CHECK(code_thrown_by([&] { desk.call(api::TaskTrust{2, "elsewhere"}); }) == "not_blocked");
    CHECK(code_thrown_by([&] { desk.call(api::TaskTrust{3, "local"}); }) == "usage_error");
    CHECK(desk.call(api::TaskTrust{2, "local"}).state == State::starting);
    CHECK(desk.store.trust().size() == 1);
}

TEST_CASE("a follow-up that is sent again with its token is said once") {
    DeskWork desk;
    const TaskId id = desk.start({});
    for (const char* token : {"a", "a", "b"}) {
        desk.call(api::TaskSend{.id = id, .text = token, .token = token});
    }
    const auto prompts = reviewed(desk, id).prompts;
    REQUIRE(prompts.size() == 3);
    CHECK(prompts[2].text == "b");
}

TEST_CASE("a chain is seen whole from any of its steps") {
    DeskWork desk;
    desk.start({});
    desk.start({"--after", "1"});
    desk.start({"--after", "2"});
    CHECK(reviewed(desk, desk.start({})).chain.empty());
    for (const TaskId id : {1, 2, 3}) {
        CHECK(reviewed(desk, id).chain.size() == 3);
    }
}

}  // namespace pastor::test
