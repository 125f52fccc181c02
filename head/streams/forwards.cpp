#include "head/streams/forwards.hpp"

#include "core/api/terminal.hpp"
#include "core/base/random.hpp"
#include "core/base/sockets.hpp"

namespace pastor {

Forwards::Connection::Connection(Loop& loop, std::string launch, Callback changed)
    : launch_(std::move(launch)), changed_(std::move(changed)) {
    auto [near, far] = make_socket_pair();
    far_end_ = std::move(far);
    // Each handler copies `changed_`, since that may end this connection.
    const auto on_data = [this](std::string_view bytes) {
        stream_->pause(std::ssize(received_ += bytes) >= kStreamWindow);
        Callback{changed_}();
    };
    const auto ended = [this] {
        state_ = state_ == State::refused ? state_ : State::closed;
        Callback{changed_}();
    };
    stream_.emplace(loop, std::move(near), Stream::Handlers{on_data, ended, changed_});
}

void Forwards::Connection::write(std::string_view bytes) {
    if ((written_ += std::ssize(bytes)) > 2 * api::kForwardWindow) {
        throw Error("usage_error", "more was sent than the task has taken");
    }
    stream_->write(bytes);
}

std::string Forwards::Connection::take() {
    if (state_ == State::open) {
        stream_->pause(false);
    }
    return std::exchange(received_, {});
}

std::int64_t Forwards::Connection::take_credit() {
    return stream_->unwritten() == 0 ? std::exchange(written_, 0) : 0;
}

std::shared_ptr<Forwards::Connection> Forwards::order(Ledger& ledger, const Task& task, int port) {
    std::erase_if(ordered_, [](const auto& entry) { return entry.second.expired(); });
    const std::string token = random_hex(32);
    auto connection = std::make_shared<Connection>(loop_, task.round.launch, changed_);
    ordered_[token] = connection;
    ledger.send(task.host(), frame::Tell{task.round.launch, order::Connect{token, port}});
    return connection;
}

StreamServer Forwards::serve(const StreamRequest& request) {
    // A keeper adds a second part if nothing listens on the port.
    const auto slash = request.subject.find('/');
    const auto found = ordered_.extract(request.subject.substr(0, slash));
    const auto connection = found ? found.mapped().lock() : nullptr;
    if (!connection || connection->launch_ != request.task.round.launch) {
        throw Error("refused", "nobody waits for this connection");
    }
    connection->state_ =
        slash == std::string::npos ? Connection::State::open : Connection::State::refused;
    loop_.post(changed_);
    return {std::move(connection->far_end_)};
}

}  // namespace pastor
