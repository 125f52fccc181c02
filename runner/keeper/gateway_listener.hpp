#pragma once

#include <deque>

#include "core/base/loop.hpp"
#include "runner/round/folders.hpp"

namespace pastor {

/// The machine's end of the gateway. It hands each of the agent's connections, unread, to the
/// link; while there is no link they wait here.
class GatewayListener {
public:
    GatewayListener(Loop& loop, Fd listener, const RoundFolder& folder);

    void admit(Fd connection);
    /// Tries again for those that wait.
    void hand_over();

private:
    RoundFolder folder_;
    std::deque<Fd> waiting_;
    Acceptor acceptor_;
};

}  // namespace pastor
