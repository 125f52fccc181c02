#pragma once

#include <list>

#include "head/streams/streams.hpp"

namespace pastor {

/// Gives tasks the MCP servers that run on the head. Each stream has a server process of its own.
/// Every call is ruled on and audited here, whatever the agent's own checks have made of it.
class McpProxies {
public:
    using Transaction = std::function<void(const Callback&)>;

    McpProxies(Loop& loop, Ledger& ledger, Transaction transaction)
        : loop_(loop), ledger_(ledger), transaction_(std::move(transaction)) {}

    StreamServer serve(const StreamRequest& request);

    /// For each frame that the head sends, since one may answer a request for approval.
    void on_sent(const HeadFrame& frame);

private:
    class Proxy;

    /// Adds to the warnings of the round, if it still runs.
    void warn(const std::string& host, const std::string& launch, const std::string& text);

    Loop& loop_;
    Ledger& ledger_;
    Transaction transaction_;
    std::list<std::weak_ptr<Proxy>> proxies_;
};

}  // namespace pastor
