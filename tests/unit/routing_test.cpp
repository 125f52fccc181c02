#include "head/views/tasks.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {
namespace {

constexpr const char* kOneSlot =
    R"(machine = [{ name = "a", local = true, max_agents = 1, burst = 0 }])";

Request in_flock(const char* flock) {
    Request request;
    request.flock = flock;
    return request;
}

Request at(Priority priority) {
    Request request;
    request.layer.priority = priority;
    return request;
}

std::string why(DeskHead& head, TaskId id) {
    return reason_of(route_one(head.ledger.board(), head.ledger.task(id))).value_or("");
}

}  // namespace

TEST_CASE("the machine with the fewest tasks wins, and ties go by file order") {
    DeskHead head(
        config_of("", R"(machine = [{ name = "z", local = true }, { name = "a", local = true }])"));
    Strings machines;
    for (int count = 0; count < 5; ++count) {
        machines.push_back(head.machine_of(head.submit()));
    }
    CHECK(machines == Strings{"z", "a", "z", "a", ""});
    CHECK(why(head, 5) == "z: no free slot (2/2); a: no free slot (2/2)");
    head.end(2);
    CHECK(head.machine_of(5) == "a");
}

TEST_CASE("a task that fits nowhere says so and holds up no other") {
    DeskHead head(config_of(
        "",
        R"(machine = [{ name = "a", local = true }, { name = "b", local = true, tags = ["gpu"] }])"));
    Request request;
    request.tags = {"gpu", "arm"};
    CHECK(head.ledger.task(head.submit(request)).error() ==
          "can never be placed: a: lacks tag gpu; b: lacks tag arm");
    request.tags = {"gpu"};
    CHECK(head.machine_of(head.submit(request)) == "b");
}

TEST_CASE("waiting lifts a task a level at a time, but never to critical") {
    const auto next_after = [](std::chrono::minutes waited, Priority rival, const char* defaults) {
        DeskHead head(config_of(defaults, kOneSlot));
        head.submit();
        head.submit(at(Priority::low));
        head.now += waited;
        head.submit(at(rival));
        head.end(1);
        return head.starts.back().plan.task;
    };
    using std::chrono::minutes;
    CHECK(next_after(minutes(29), Priority::normal, "") == 3);
    CHECK(next_after(minutes(30), Priority::normal, "") == 2);
    CHECK(next_after(minutes(30), Priority::high, "") == 3);
    CHECK(next_after(minutes(60), Priority::high, "") == 2);
    CHECK(next_after(minutes(600), Priority::critical, "") == 3);
    CHECK(next_after(minutes(600), Priority::normal, "defaults.age_after = 'never'") == 3);
}

TEST_CASE("a critical task may burst past the slots but not past a cap") {
    const auto placed = [](int cap) {
        DeskHead head(config_of("", fmt::format(R"(
            machine = [{{ name = "a", local = true, max_agents = 1 }}]
            flock = [{{ name = "main", default = true, machines = {{ a = {} }} }}])",
                                                cap)));
        for (const Priority priority :
             {Priority::normal, Priority::high, Priority::critical, Priority::critical}) {
            head.submit(at(priority));
        }
        return head.starts.size();
    };
    CHECK(placed(5) == 2);
    CHECK(placed(1) == 1);
    CHECK(placed(0) == 0);
}

TEST_CASE("above its share a flock yields to one that is below its own") {
    DeskHead head(config_of("", R"(
        machine = [{ name = "a", local = true, max_agents = 3 }]
        [[flock]]
        name = "greedy"
        default = true
        machines = { a = { share = 1, max = 3 } }
        [[flock]]
        name = "modest"
        machines = { a = 1 })"));
    for (int count = 0; count < 4; ++count) {
        head.submit(in_flock("greedy"));
    }
    CHECK(head.starts.size() == 3);
    const TaskId modest = head.submit(in_flock("modest"));
    head.end(1);
    CHECK(head.machine_of(modest) == "a");
    CHECK(head.machine_of(4).empty());
}

TEST_CASE("a trusted machine is waited for before an untrusted one is asked about") {
    DeskHead head(config_of(
        "",
        R"(machine = [{ name = "a", local = true }, { name = "b", local = true, max_agents = 1 }])"));
    Request request;
    request.repo = "~/app";
    CHECK(head.ledger.task(head.submit(request)).block() == Block::trust);
    head.transaction([&] { head.ledger.set_trust("b", "~/app", true); });
    CHECK(head.machine_of(1) == "b");
    CHECK(head.ledger.task(head.submit(request)).state() == State::queued);

    head.report(1, event::Ended{Ending::lacking, "no repo"});
    CHECK_THAT(head.ledger.task(1).error().value(), Catch::Contains("pastor trust add a '~/app'"));
}

TEST_CASE("a lost machine keeps its tasks, which start nowhere else") {
    DeskHead head(
        config_of("", R"(machine = [{ name = "a", local = true }, { name = "b", local = true }])"));
    head.submit();
    head.transaction([&] { on_link_down(head.ledger, "a", Channel::lost, "cut"); });
    head.now += std::chrono::hours(1000);
    head.submit();
    CHECK(head.starts.size() == 2);
    CHECK(head.machine_of(1) == "a");
}

}  // namespace pastor::test
