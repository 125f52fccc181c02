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
    using Reply = std::function<void(const std::string& line)>;
    struct Handlers {
        std::function<void(const Order&)> obey;
        /// Replies to a task's request, now or later; or returns false, if only the head can.
        std::function<bool(std::string_view request, const Reply& reply)> answer;
        Callback linked;
    };

    KeeperSocket(Loop& loop, Fd listener, std::string launch, Handlers handlers);

    /// Also takes requests, and nothing else, at a socket that a sandbox can reach.
    void listen_inside(Loop& loop, Fd listener);

    /// For the head, if a link is there. A reading is dropped while that link is behind.
    void tell_head(const MachineFrame& frame);

    /// Tells each link, with an empty line, that there is more to read in the round's folder.
    void notify_links();

private:
    struct Peer {
        bool is_link;
        LineBuffer lines;
        /// The request that it waits to have answered, and whether by the head.
        std::optional<std::int64_t> question = {};
        bool asks_head = false;
        std::unique_ptr<Stream> stream = {};
    };
    using Peers = std::list<Peer>;

    void admit(Loop& loop, Fd socket, bool is_inside);
    void on_data(Peers::iterator peer, std::string_view bytes);

    /// As the latest question.
    void ask_head(std::string_view request);
    void pass_on(const order::Reply& reply);
    void remove(Peers::iterator peer);

    std::string launch_;
    std::int64_t questions_ = 0;
    Handlers handlers_;
    Peers peers_;
    Acceptor acceptor_;
    std::optional<Acceptor> inside_;
};

}  // namespace pastor
