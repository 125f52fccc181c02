#include "head/server/dial_queue.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostDialling = 64;
/// A machine that takes longer is probably out of reach, and costs the head nothing.
constexpr std::chrono::seconds kLongestTurn{3};
constexpr std::chrono::milliseconds kLookForRoom{10};

}  // namespace

DialQueue::Turn DialQueue::join(Callback dial) {
    Turn turn = std::make_shared<const Callback>(std::move(dial));
    waiting_.emplace_back(turn);
    if (!next_.pending()) {
        next_.set({}, [this] { let_some_dial(); });
    }
    return turn;
}

void DialQueue::let_some_dial() {
    dialling_.remove_if([now = Clock::now()](const Dialling& one) {
        return one.turn.expired() || now - one.since > kLongestTurn;
    });
    while (!waiting_.empty() && dialling_.size() < kMostDialling) {
        const Turn turn = waiting_.front().lock();
        waiting_.pop_front();
        if (turn) {
            dialling_.push_back({turn, Clock::now()});
            (*turn)();
        }
    }
    if (!waiting_.empty()) {
        next_.set(kLookForRoom, [this] { let_some_dial(); });
    }
}

}  // namespace pastor
