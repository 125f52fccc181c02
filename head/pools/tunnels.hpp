#pragma once

#include <map>

#include "core/base/loop.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

/// Serves the streams on which a pool's machine gets its task's repo, and a VM reaches the hosts
/// that its task may. The head decides what each may have, since the machine may be the task's by
/// now. Each is a process, whose first line is "ok", or an error's code and its message.
class Tunnels {
public:
    using Send = std::function<void(const std::string& machine, const HeadFrame&)>;

    Tunnels(Loop& loop, Ledger& ledger, fs::path folder, Send send);

    /// Throws an `Error` on a frame that an honest machine would not send.
    void on_frame(const std::string& machine, const MachineFrame& frame);
    /// Its link has ended, and its streams with it.
    void drop(const std::string& machine) { tunnels_.erase(machine); }

private:
    struct Tunnel {
        ~Tunnel();

        pid_t child = 0;
        bool carries_repo = false;
        std::optional<Stream> socket;
        /// Bytes that the machine has yet to give credit for, and that it is owed credit for.
        std::int64_t sent = 0;
        std::int64_t owed = 0;
    };

    /// Throws an `Error` if the task may not have it.
    Strings program_for(const std::string& machine, const frame::Open& open);
    void open(const std::string& machine, const frame::Open& open);
    void settle(const std::string& machine, std::int64_t stream);

    Loop& loop_;
    Ledger& ledger_;
    fs::path folder_;
    Send send_;
    /// By machine and stream.
    std::map<std::string, std::map<std::int64_t, Tunnel>> tunnels_;
};

}  // namespace pastor
