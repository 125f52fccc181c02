#pragma once

#include <memory>

#include "transport/openssh.hpp"
#include "transport/wire.hpp"

struct ssh_session_struct;

namespace pastor {

/// One connection through libssh. Every call blocks, and all belong on one thread.
class LibsshSession {
public:
    /// Throws an `Error`, with the code `unsupported` for what OpenSSH may still do, and with
    /// another when the machine cannot be reached or its host key is not the known one.
    static std::unique_ptr<LibsshSession> log_in(const Address& address,
                                                 const SshSettings& settings, Seconds timeout);

    LibsshSession();
    LibsshSession(const LibsshSession&) = delete;
    LibsshSession& operator=(const LibsshSession&) = delete;
    ~LibsshSession();

    /// Runs a shell and copies bytes both ways until either side hangs up.
    void carry(const Fd& socket, WireNotes& notes);

private:
    void configure(const SshSettings& settings, Seconds timeout);
    bool authenticate(const SshSettings& settings);
    void check(bool succeeded, std::string_view action) const;

    ssh_session_struct* session_;
};

}  // namespace pastor
