#pragma once

#include <list>

#include "core/base/loop.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {

/// The link's byte streams: connections that keepers hand it, carried to and from the head.
class Streams {
public:
    /// `send` returns whether the line to the head has room for more.
    Streams(Loop& loop, const fs::path& claims, std::function<bool(const MachineFrame&)> send);

    void handle(const frame::Flow& flow);
    void handle(const frame::Credit& credit);
    void handle(const frame::Shut& shut);
    /// While the line to the head is full, so that other frames do not wait behind much.
    void pause(bool paused);

private:
    struct Connection {
        std::optional<Stream> socket;
        /// Bytes from the head that it has not been given credit for.
        std::int64_t owed = 0;
        bool is_shut = false;
        /// For a head stream: how much more the head will take. The gateway takes all that comes.
        std::optional<std::int64_t> credit;
    };

    void await_packet(Fd keeper);
    /// `request` is a launch id, and for a head stream a space and where it leads.
    void open(const std::string& request, Fd socket);
    void pace(Connection& connection) const;
    /// Once the task has taken all that came for it.
    void on_written(std::int64_t id);

    Loop& loop_;
    std::function<bool(const MachineFrame&)> send_;
    std::int64_t last_id_ = 0;
    bool paused_ = false;
    std::map<std::int64_t, Connection> connections_;
    std::list<std::optional<Watch>> keepers_;
    Acceptor acceptor_;
};

}  // namespace pastor
