#pragma once

#include <list>

#include "core/base/lines.hpp"
#include "core/base/loop.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {

/// The keeper's socket. Who is calling decides what they may say: a link gives orders, while the
/// task's own processes can only make requests, so that no task can approve itself.
class KeeperSocket {
public:
    using Obey = std::function<void(const Order&)>;
    /// From one line to one line.
    using Answer = std::function<std::string(std::string_view)>;

    KeeperSocket(Loop& loop, Fd listener, Obey obey, Answer answer);

    /// Tells each link that there is more to read in the round's folder.
    void notify_links();

private:
    struct Peer {
        bool is_link;
        LineBuffer lines{kMaxMachineFrameBytes};
        std::unique_ptr<Stream> stream = {};
    };
    using Peers = std::list<Peer>;

    void admit(Loop& loop, Fd socket);
    void hear(Peers::iterator peer, std::string_view bytes);

    Obey obey_;
    Answer answer_;
    Peers peers_;
    Acceptor acceptor_;
};

}  // namespace pastor
