#include "runner/link/streams.hpp"

#include "core/base/sockets.hpp"
#include "runner/round/folders.hpp"

namespace pastor {

Streams::Streams(Loop& loop, const fs::path& claims, std::function<bool(const MachineFrame&)> send)
    : loop_(loop),
      send_(std::move(send)),
      acceptor_(loop, listen_at(streams_socket(claims)),
                [this](Fd keeper) { await_packet(std::move(keeper)); }) {}

void Streams::await_packet(Fd keeper) {
    const auto watch = keepers_.emplace(keepers_.end());
    const int descriptor = keeper.get();
    watch->emplace(loop_, std::move(keeper), [this, watch, descriptor] {
        Packet packet = receive_packet(descriptor);
        if (packet.descriptor && connections_.size() < kMostStreams) {
            open(packet.bytes, std::move(packet.descriptor));
        }
        keepers_.erase(watch);
    });
}

void Streams::open(const std::string& request, Fd socket) {
    const Strings words = split(request, ' ');
    const std::int64_t id = ++last_id_;
    send_(frame::Open{id, words.at(0), words.size() > 1 ? words[1] : ""});
    connections_[id].credit = words.size() > 1 ? std::optional(kHeadStreamWindow) : std::nullopt;
    const auto on_bytes = [this, id](std::string_view bytes) {
        if (Connection& connection = connections_.at(id); connection.credit) {
            *connection.credit -= std::ssize(bytes);
            pace(connection);
        }
        if (!send_(frame::Flow{id, std::string(bytes)})) {
            pause(true);
        }
    };
    const auto ended = [this, id] {
        send_(frame::Shut{id});
        connections_.erase(id);
    };
    connections_[id].socket.emplace(
        loop_, std::move(socket),
        Stream::Handlers{on_bytes, ended, [this, id] { on_written(id); }});
    pace(connections_[id]);
}

void Streams::pace(Connection& connection) const {
    connection.socket->pause(paused_ || connection.credit.value_or(1) <= 0);
}

void Streams::handle(const frame::Credit& credit) {
    if (const auto found = connections_.find(credit.stream); found != connections_.end()) {
        found->second.credit = found->second.credit.value_or(0) + credit.bytes;
        pace(found->second);
    }
}

void Streams::handle(const frame::Flow& flow) {
    if (const auto found = connections_.find(flow.stream); found != connections_.end()) {
        found->second.owed += std::ssize(flow.bytes);
        found->second.socket->write(flow.bytes);
        on_written(flow.stream);
    }
}

void Streams::handle(const frame::Shut& shut) {
    if (const auto found = connections_.find(shut.stream); found != connections_.end()) {
        if (shut.is_half) {
            return found->second.socket->shut();
        }
        found->second.is_shut = true;
        on_written(shut.stream);
    }
}

void Streams::on_written(std::int64_t id) {
    Connection& connection = connections_.at(id);
    if (connection.socket->unwritten() > 0) {
        return;
    }
    if (connection.is_shut) {
        connections_.erase(id);
    } else if (connection.owed >= kStreamWindow / 4) {
        send_(frame::Credit{id, std::exchange(connection.owed, 0)});
    }
}

void Streams::pause(bool paused) {
    paused_ = paused;
    for (auto& [id, connection] : connections_) {
        pace(connection);
    }
}

}  // namespace pastor
