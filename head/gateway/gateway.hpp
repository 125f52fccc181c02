#pragma once

#include <list>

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
    void on_frame(const std::string& machine, const MachineFrame& frame);
    /// Its link has ended, and its streams with it.
    void drop(const std::string& machine);

private:
    void open(const std::string& machine, const frame::Open& open);
    Exchange* find(const std::string& machine, std::int64_t stream);
    void flow(const std::string& machine, Exchange& exchange, std::string_view bytes);
    /// Destroys those that are over, once nothing on the stack uses them.
    void sweep();

    Upstream& upstream_;
    Send send_;
    /// By machine and launch. One may outlive its stream.
    std::map<std::pair<std::string, std::string>, std::list<Exchange>> exchanges_;
    /// By machine and id.
    std::map<std::string, std::map<std::int64_t, Exchange*>> streams_;
    Timer sweep_;
};

}  // namespace pastor
