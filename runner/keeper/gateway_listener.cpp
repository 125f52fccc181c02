#include "runner/keeper/gateway_listener.hpp"

#include <poll.h>

#include "core/base/error.hpp"
#include "core/base/sockets.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostWaiting = 256;

/// An agent that has tired of waiting has asked again, and must not pay for both.
bool is_abandoned(const Fd& connection) {
    pollfd watched{connection.get(), POLLRDHUP, 0};
    return ::poll(&watched, 1, 0) > 0;
}

}  // namespace

GatewayListener::GatewayListener(Loop& loop, Fd listener, const RoundFolder& folder)
    : folder_(folder), acceptor_(loop, std::move(listener), [this](Fd connection) {
          admit(std::move(connection));
      }) {}

void GatewayListener::admit(Fd connection) {
    std::erase_if(waiting_, is_abandoned);
    if (waiting_.size() < kMostWaiting) {
        waiting_.push_back(std::move(connection));
    }
    hand_over();
}

void GatewayListener::hand_over() {
    std::erase_if(waiting_, is_abandoned);
    for (; !waiting_.empty(); waiting_.pop_front()) {
        const Fd link = connect_to(streams_socket(folder_.claims()));
        if (!link) {
            return;
        }
        try {
            send_packet(link.get(), {folder_.path.filename(), duplicate(waiting_.front().get())});
        } catch (const Error&) {
            return;  // The link has just ended.
        }
    }
}

}  // namespace pastor
