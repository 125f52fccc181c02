#pragma once

#include "head/gateway/upstream.hpp"

namespace pastor {

class Exchange;

/// Serves the streams on which machines' tasks reach their providers.
class Gateway {
public:
    using Send = std::function<void(const std::string& machine, const HeadFrame&)>;

    Gateway(Upstream& upstream, Send send);
    ~Gateway();

    static bool takes(const MachineFrame& frame);
    /// Throws an `Error` on a frame that an honest machine would not send.
    void hear(const std::string& machine, const MachineFrame& frame);
    /// Its link has ended, and its streams with it.
    void drop(const std::string& machine);

private:
    using Exchanges = std::map<std::int64_t, std::unique_ptr<Exchange>>;

    void open(const std::string& machine, const frame::Open& open);
    Exchange* find(const std::string& machine, std::int64_t stream);

    Upstream& upstream_;
    Send send_;
    /// By machine and stream.
    std::map<std::string, Exchanges> exchanges_;
    /// Those that are over, until nothing on the stack uses them.
    std::vector<std::unique_ptr<Exchange>> spent_;
    Timer sweep_;
};

}  // namespace pastor
