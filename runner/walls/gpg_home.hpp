#pragma once

#include <list>

#include "agents/adapter.hpp"
#include "core/base/loop.hpp"

namespace pastor {

/// Lets a task sign with its user's keys, and not change them.
///
/// Even to sign, gpg writes locks and sockets among its keys and settings. So the round gets a gpg
/// home of its own, with copies of the public keyring and links to the rest. If the user's
/// gpg-agent is running, with the passphrases and cards that it knows, the keeper passes on to it
/// the requests that change nothing. Else gpg starts an agent inside the task.
class GpgHome {
public:
    /// Sets GNUPGHOME for the round, if its machine has gpg and the config's `writable` does not
    /// open the user's own folder.
    GpgHome(Loop& loop, RoundContext& context, const Strings& writable);

private:
    struct Connection {
        std::unique_ptr<Stream> task;
        std::unique_ptr<Stream> agent;
        std::string unread;
    };
    using Connections = std::list<Connection>;

    void admit(Fd socket);
    void pass_on(Connections::iterator connection, std::string_view bytes);

    Loop& loop_;
    fs::path agent_socket_;
    Connections connections_;
    std::optional<Acceptor> acceptor_;
};

/// The keeper's own reply to a request for gpg-agent; nothing for one that the agent may have.
std::optional<std::string_view> gpg_agent_stand_in(std::string_view request);

}  // namespace pastor
