#include "runner/keeper_socket.hpp"

#include "runner/linux.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostTaskPeers = 16;

}  // namespace

KeeperSocket::KeeperSocket(Loop& loop, Fd listener, Obey obey, Answer answer)
    : obey_(std::move(obey)),
      answer_(std::move(answer)),
      acceptor_(loop, std::move(listener),
                [this, &loop](Fd socket) { admit(loop, std::move(socket)); }) {}

void KeeperSocket::admit(Loop& loop, Fd socket) {
    const bool is_link = peer_is_outsider(socket.get());
    if (!is_link && peers_.size() > kMostTaskPeers) {
        return;
    }
    const auto peer = peers_.insert(peers_.end(), Peer{is_link});
    peer->stream = std::make_unique<Stream>(
        loop, std::move(socket),
        Stream::Handlers{[this, peer](std::string_view bytes) { hear(peer, bytes); },
                         [this, peer] { peers_.erase(peer); }});
    notify_links();
}

void KeeperSocket::hear(Peers::iterator peer, std::string_view bytes) {
    try {
        peer->lines.append(bytes);
        while (const auto line = peer->lines.next()) {
            if (peer->is_link) {
                obey_(decode_order(*line));
            } else if (peer->stream->unwritten() == 0) {
                peer->stream->write(answer_(*line));
            }
        }
    } catch (const std::exception&) {
        peers_.erase(peer);
    }
}

void KeeperSocket::notify_links() {
    for (const auto& peer : peers_) {
        if (peer.is_link && peer.stream->unwritten() == 0) {
            peer.stream->write("\n");
        }
    }
}

}  // namespace pastor
