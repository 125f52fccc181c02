#pragma once

#include <list>

#include "runner/keeper/stream_listener.hpp"
#include "runner/sandbox/sandboxed.hpp"

namespace pastor {

/// The streams that a running round has with its head: the gateway, MCP servers and forwarded
/// ports.
class RoundStreams {
public:
    /// `gateway` is empty for an agent with its own login. `seen` is the folder that the task sees.
    RoundStreams(Loop& loop, const Plan& plan, const RoundFolder& folder, const RoundFolder& seen,
                 Fd gateway);

    void admit_to_gateway(Fd connection) { listeners_.front().admit(std::move(connection)); }

    /// A link has connected.
    void hand_over();

    /// `sandboxed` is null for a task whose loopback is the machine's.
    void connect(const order::Connect& order, const Sandboxed* sandboxed) const;

private:
    RoundFolder folder_;
    /// The gateway's comes first.
    std::list<StreamListener> listeners_;
};

}  // namespace pastor
