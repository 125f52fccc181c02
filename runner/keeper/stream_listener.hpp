#pragma once

#include <deque>

#include "core/base/loop.hpp"
#include "runner/round/folders.hpp"

namespace pastor {

/// The machine's end of the gateway, or of an MCP server on the head. It hands each of the agent's
/// connections, unread, to the link; while there is no link they wait here.
class StreamListener {
public:
    /// `to` is as in `frame::Open`.
    StreamListener(Loop& loop, Fd listener, const RoundFolder& folder, std::string to = {});

    void admit(Fd connection);
    /// Tries again for those that wait.
    void hand_over();

private:
    RoundFolder folder_;
    std::string to_;
    std::deque<Fd> waiting_;
    Acceptor acceptor_;
};

}  // namespace pastor
