#pragma once

#include <list>

#include "core/base/lines.hpp"
#include "core/base/loop.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {

/// The keeper's socket. Who is calling decides what they may say: a link gives orders, while the
/// task's own processes can only make requests, and another task's nothing. So no task can approve
/// anything.
class KeeperSocket {
public:
    using Obey = std::function<void(const Order&)>;
    /// From one line to one line, or to nothing for a request that only the head can answer.
    using Answer = std::function<std::optional<std::string>(std::string_view)>;

    KeeperSocket(Loop& loop, Fd listener, std::string launch, Obey obey, Answer answer);

    /// Also takes requests, and nothing else, at a socket that a sandbox can reach.
    void listen_inside(Loop& loop, Fd listener);

    /// For the head, if a link is there to take it.
    void tell_head(const MachineFrame& frame);

    /// Tells each link, with an empty line, that there is more to read in the round's folder.
    void notify_links();

private:
    struct Peer {
        bool is_link;
        LineBuffer lines;
        /// The question that it waits for the head to answer.
        std::optional<std::int64_t> question = {};
        std::unique_ptr<Stream> stream = {};
    };
    using Peers = std::list<Peer>;

    void admit(Loop& loop, Fd socket, bool is_inside);
    void hear(Peers::iterator peer, std::string_view bytes);

    void ask_head(Peer& peer, std::string_view request);
    void pass_on(const order::Reply& reply);
    void remove(Peers::iterator peer);

    std::string launch_;
    std::int64_t questions_ = 0;
    Obey obey_;
    Answer answer_;
    Peers peers_;
    Acceptor acceptor_;
    std::optional<Acceptor> inside_;
};

}  // namespace pastor
