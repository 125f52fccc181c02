#include "head/state/leases.hpp"
#include "tests/unit/desk_work.hpp"

namespace pastor::test {
namespace {

constexpr const char* kPoolOfOne = R"(
    [[pool]]
    name = "p"
    driver = "command"
    create = ["c"]
    connect = ["c"]
    destroy = ["c"]
    max = 1
    warm = 1)";

/// Has the engine make the machine that was asked for, and returns its name.
std::string deliver_machine(DeskHead& head) {
    REQUIRE(head.ledger.board().leases.size() == 1);
    std::string name = head.ledger.board().leases.begin()->first;
    head.transaction([&] { leases::on_created(head.ledger, name, std::nullopt); });
    head.receive(name, frame::Hello{kProtocolVersion, name, {}, 0});
    return name;
}

}  // namespace

TEST_CASE("a task that has a full pool's machine passes one that waits for it") {
    DeskHead head(config_of("", kPoolOfOne));
    deliver_machine(head);
    const TaskId holder = head.submit();
    Request urgent;
    urgent.layer.priority = Priority::high;
    const TaskId waiter = head.submit(urgent);
    head.report(holder, event::Started{});
    head.transaction([&] { actions::send(head.ledger, holder, "More"); });
    head.report(holder, event::Ended{Ending::finished});

    REQUIRE(head.starts.size() == 2);
    CHECK(head.starts.back().plan.task == holder);
    CHECK(head.ledger.task(waiter).state() == State::queued);
}

TEST_CASE("a task whose machine goes just after a check has failed does not wait for it") {
    DeskWork desk(config_of("", kPoolOfOne));
    const std::string name = deliver_machine(desk);
    desk.transaction([&] { desk.ledger.set_trust("p", "~/app", true); });
    const TaskId id = desk.start({"--check", "make", "--attempts", "2"});
    desk.work(id, '1');
    desk.report(id, event::Started{});
    desk.report(id, event::Checked{1, ""});
    desk.transaction(
        [&] { leases::on_link_down(desk.ledger, name, std::string(kGoneMark) + "it has ended"); });

    CHECK(desk.ledger.task(id).state() == State::failed);
    CHECK(desk.ledger.task(id).error() == "its machine is gone: it has ended");
}

TEST_CASE("a warm machine outlives a short break in its link, and not a long one") {
    DeskHead head(config_of("", kPoolOfOne));
    const std::string name = deliver_machine(head);
    const auto state_after_break = [&](Seconds length) {
        head.now += length;
        head.transaction([&] { leases::on_link_down(head.ledger, name, "cut"); });
        return head.ledger.board().leases.at(name).state;
    };
    head.now += std::chrono::hours(1);
    head.receive(name, frame::Pong{});
    CHECK(state_after_break(Seconds(1)) == Lease::State::created);
    CHECK(state_after_break(std::chrono::minutes(12)) == Lease::State::destroying);
}

}  // namespace pastor::test
