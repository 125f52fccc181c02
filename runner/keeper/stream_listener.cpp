#include "runner/keeper/stream_listener.hpp"

#include <poll.h>

#include "runner/round/head_stream.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostWaiting = 256;

/// An agent that has tired of waiting has asked again, and must not pay for both.
bool is_abandoned(const Fd& connection) {
    pollfd watched{connection.get(), POLLRDHUP, 0};
    return ::poll(&watched, 1, 0) > 0;
}

}  // namespace

StreamListener::StreamListener(Loop& loop, Fd listener, const RoundFolder& folder, std::string to)
    : folder_(folder),
      to_(std::move(to)),
      acceptor_(loop, std::move(listener),
                [this](Fd connection) { admit(std::move(connection)); }) {}

void StreamListener::admit(Fd connection) {
    std::erase_if(waiting_, is_abandoned);
    if (waiting_.size() < kMostWaiting) {
        waiting_.push_back(std::move(connection));
    }
    hand_over();
}

void StreamListener::hand_over() {
    std::erase_if(waiting_, is_abandoned);
    while (!waiting_.empty() &&
           hand_to_link(folder_.claims(), folder_.path.filename(), to_, waiting_.front())) {
        waiting_.pop_front();
    }
}

}  // namespace pastor
