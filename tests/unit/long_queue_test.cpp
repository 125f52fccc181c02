#include "core/routing/queue.hpp"
#include "core/tasks/task_json.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {
namespace {

constexpr std::size_t kMostInMemory = 2;

Config one_slot() {
    return config_of("", R"(machine = [{ name = "a", local = true, max_agents = 1, burst = 0 }])");
}

/// Task 1 runs. Of the nine behind it, each third has a rule of its own, and so another lane.
void fill_queue(DeskHead& head) {
    for (TaskId id = 1; id <= 10; ++id) {
        Request request;
        request.layer.deny = id % 3 == 0 ? Strings{"Bash(curl:*)"} : Strings{};
        head.submit(request);
    }
}

std::vector<TaskId> queue_of(const Ledger& ledger) {
    std::vector<TaskId> ids;
    for (const Routed& routed : route(ledger.board(), ledger.now(), Extent::all)) {
        ids.push_back(routed.task);
    }
    return ids;
}

}  // namespace

TEST_CASE("a long queue stays in the store, and runs in order with its own rules") {
    DeskHead head(one_slot(), ":memory:", kMostInMemory);
    fill_queue(head);
    CHECK(head.ledger.board().live.in_memory().size() == 3);
    CHECK(head.ledger.board().live.ids().size() == 10);

    for (TaskId id = 1; id <= 10; ++id) {
        REQUIRE(head.starts.back().plan.task == id);
        CHECK(head.starts.back().plan.lists.deny.empty() == (id % 3 != 0));
        head.end(id);
    }
    CHECK(head.ledger.board().live.ids().empty());
    CHECK(head.store.lane_tails().empty());
}

TEST_CASE("a head that starts has the whole queue, and reads only the front of it") {
    DeskHead head(one_slot(), ":memory:", kMostInMemory);
    fill_queue(head);
    head.transaction([&] {
        actions::set_priority(head.ledger, 8, Priority::high);
        actions::close(head.ledger, 5);
    });
    const std::vector<TaskId> expected{8, 2, 3, 4, 6, 7, 9, 10};
    CHECK(queue_of(head.ledger) == expected);

    Ledger next(head.store, head.now + Seconds(1), {}, kMostInMemory);
    next.set_config(one_slot());
    CHECK(next.board().live.in_memory().size() == 4);
    CHECK(next.board().live.ids() == head.ledger.board().live.ids());
    CHECK(next.board().index.counts() == head.ledger.board().index.counts());
    CHECK(queue_of(next) == expected);
}

TEST_CASE("a transaction that fails leaves the tail of the queue as it was") {
    DeskHead head(one_slot(), ":memory:", kMostInMemory);
    fill_queue(head);
    const auto before = queue_of(head.ledger);
    CHECK_THROWS(head.transaction([&] {
        actions::submit(head.ledger, {{}, "the prompt", {}});
        actions::set_priority(head.ledger, 7, Priority::high);
        actions::set_priority(head.ledger, 8, Priority::high);
        actions::close(head.ledger, 9);
        throw std::runtime_error("the disk is full");
    }));
    CHECK(queue_of(head.ledger) == before);
    CHECK(head.ledger.task(8).priority == Priority::normal);
    CHECK(head.submit() == 11);
}

TEST_CASE("a stored task has its own setup and rules, whichever was stored before it") {
    DeskHead head(one_slot());
    fill_queue(head);
    for (const TaskId id : {2, 4, 3, 6, 5}) {
        const Task task = head.ledger.task(id);
        CHECK(parse_json(task_line(task)) == Json(task));
    }
}

}  // namespace pastor::test
