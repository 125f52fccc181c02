#pragma once

#include <map>
#include <memory>

#include "core/base/loop.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

/// What serves a stream on the head.
struct StreamServer {
    Fd socket;
    /// Lives for as long as the stream does.
    std::shared_ptr<void> owner = {};
};

/// A stream that a running task has asked for. Its `to` is "kind/subject", or only a subject.
struct StreamRequest {
    const Task& task;
    std::string kind;
    std::string subject;
    /// How many of that kind the task has open already.
    std::size_t others = 0;
};

/// Carries each stream that does not lead to the gateway between its link and a socket on the head.
/// The head decides what each may have, since the machine may be the task's by now. A refusal is
/// one line: an error's code, and its message.
class HeadStreams {
public:
    using Send = std::function<void(const std::string& machine, const HeadFrame&)>;
    /// Throws an `Error` if the task may not have it.
    using Serve = std::function<StreamServer(const StreamRequest&)>;

    HeadStreams(Loop& loop, Ledger& ledger, Send send, Serve serve)
        : loop_(loop), ledger_(ledger), send_(std::move(send)), serve_(std::move(serve)) {}

    /// Throws an `Error` on a frame that an honest machine would not send.
    void on_frame(const std::string& machine, const MachineFrame& frame);

    /// Its link has ended, and its streams with it.
    void drop(const std::string& machine) { carried_.erase(machine); }

private:
    struct Carried {
        std::string launch;
        std::string kind;
        std::shared_ptr<void> owner;
        std::optional<Stream> socket;
        /// Bytes that the machine has yet to give credit for, and that it is owed credit for.
        std::int64_t sent = 0;
        std::int64_t owed = 0;
        bool is_shut = false;
    };

    void open(const std::string& machine, const frame::Open& open);
    void carry(const std::string& machine, std::int64_t stream, Fd socket);
    void settle(const std::string& machine, std::int64_t stream);

    Loop& loop_;
    Ledger& ledger_;
    Send send_;
    Serve serve_;
    /// By machine and stream.
    std::map<std::string, std::map<std::int64_t, Carried>> carried_;
};

}  // namespace pastor
