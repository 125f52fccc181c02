#include "head/server/dial_queue.hpp"

#include <asio/io_context.hpp>

#include "tests/unit/support.hpp"

namespace pastor::test {

TEST_CASE("64 machines dial at once, and each that is done or has left makes room for the next") {
    Loop loop;
    DialQueue queue(loop);
    std::vector<int> dialled;
    std::vector<DialQueue::Turn> turns;
    turns.reserve(70);
    for (int machine = 0; machine < 70; ++machine) {
        turns.push_back(queue.join([&, machine] {
            dialled.push_back(machine);
            loop.stop();
        }));
    }
    const auto run = [&] {
        loop.context().restart();
        loop.run();
    };
    run();
    CHECK(dialled.size() == 64);

    turns[0].reset();
    turns[64].reset();
    run();
    CHECK(dialled.size() == 65);
    CHECK(dialled.back() == 65);
}

}  // namespace pastor::test
