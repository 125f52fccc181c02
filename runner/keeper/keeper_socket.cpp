#include "runner/keeper/keeper_socket.hpp"

#include <unistd.h>

#include "core/base/ancestry.hpp"
#include "core/base/json.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostTaskPeers = 64;
constexpr std::size_t kMaxQuestionBytes = 4096;

enum class Origin { outside, own_task, other_task };

/// A keeper above this one, as when pastor's tests run in a task, is above its link too.
Origin origin_of(const Fd& socket) {
    const pid_t peer = peer_of(socket.get()).pid;
    if (peer == ::getppid()) {
        return Origin::outside;  // The link that started this keeper.
    }
    const Strings own = keepers_above(::getpid()).value_or(Strings{});
    auto keepers = keepers_above(peer);
    if (!keepers || own.empty()) {
        return Origin::other_task;
    }
    if (contains(*keepers, own[0])) {
        return Origin::own_task;
    }
    std::erase_if(*keepers, [&](const std::string& folder) { return contains(own, folder); });
    return keepers->empty() ? Origin::outside : Origin::other_task;
}

std::string no_head_line() {
    return json_line(error_message(Error("runtime_error", "the head cannot be reached just now")));
}

}  // namespace

KeeperSocket::KeeperSocket(Loop& loop, Fd listener, std::string launch, Handlers handlers)
    : launch_(std::move(launch)),
      handlers_(std::move(handlers)),
      acceptor_(loop, std::move(listener),
                [this, &loop](Fd socket) { admit(loop, std::move(socket), false); }) {}

void KeeperSocket::listen_inside(Loop& loop, Fd listener) {
    inside_.emplace(loop, std::move(listener),
                    [this, &loop](Fd socket) { admit(loop, std::move(socket), true); });
}

void KeeperSocket::tell_head(const MachineFrame& frame) {
    for (const auto& peer : peers_) {
        if (peer.is_link &&
            (peer.stream->unwritten() == 0 || !std::holds_alternative<frame::Reading>(frame))) {
            peer.stream->write(encode(frame));
        }
    }
}

void KeeperSocket::admit(Loop& loop, Fd socket, bool is_inside) {
    const Origin origin = is_inside ? Origin::own_task : origin_of(socket);
    const bool is_link = origin == Origin::outside;
    if (origin == Origin::other_task || (!is_link && peers_.size() > kMostTaskPeers)) {
        return;
    }
    const auto peer = peers_.insert(
        peers_.end(),
        Peer{is_link, LineBuffer(is_link ? kMaxRequestBytes : kMaxMachineFrameBytes)});
    peer->stream = std::make_unique<Stream>(
        loop, std::move(socket),
        Stream::Handlers{[this, peer](std::string_view bytes) { on_data(peer, bytes); },
                         [this, peer] { remove(peer); }});
    notify_links();
    if (is_link) {
        handlers_.linked();
    }
}

void KeeperSocket::remove(Peers::iterator peer) {
    for (auto& other : peers_) {
        if (peer->is_link && other.asks_head && std::exchange(other.question, std::nullopt)) {
            other.stream->write(no_head_line());
        }
    }
    peers_.erase(peer);
}

void KeeperSocket::on_data(Peers::iterator peer, std::string_view bytes) {
    try {
        peer->lines.append(bytes);
        while (const auto line = peer->lines.next()) {
            if (peer->is_link) {
                const Order order = decode_order(*line);
                const auto* reply = std::get_if<order::Reply>(&order);
                if (reply != nullptr) {
                    pass_on(*reply);
                } else {
                    handlers_.obey(order);
                }
            } else if (peer->stream->unwritten() == 0 && !peer->question) {
                peer->question = ++questions_;
                peer->asks_head =
                    !handlers_.answer(*line, [this, id = questions_](const std::string& reply) {
                        pass_on({id, reply});
                    });
                if (peer->asks_head) {
                    ask_head(*line);
                }
            }
        }
    } catch (const std::exception&) {
        remove(peer);
    }
}

void KeeperSocket::ask_head(std::string_view request) {
    const auto link =
        std::find_if(peers_.rbegin(), peers_.rend(), [](const Peer& p) { return p.is_link; });
    if (link == peers_.rend() || link->stream->unwritten() > 0) {
        return pass_on({questions_, no_head_line()});
    }
    link->stream->write(encode(MachineFrame(
        frame::Question{launch_, questions_, std::string(request.substr(0, kMaxQuestionBytes))})));
}

void KeeperSocket::pass_on(const order::Reply& reply) {
    for (auto& peer : peers_) {
        if (peer.question == reply.question) {
            peer.question.reset();
            peer.stream->write(reply.line);
        }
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
