#pragma once

#include <list>
#include <set>

#include "agents/adapter.hpp"
#include "core/base/loop.hpp"
#include "runner/sandbox/namespaces.hpp"
#include "runner/sandbox/proxy_request.hpp"

namespace pastor {

/// A sandbox's only way out. Its listening socket lives in the sandbox's network, and the
/// connections that it makes in the machine's; from a VM, in the head's. It must last until the
/// process ends.
class Proxy {
public:
    /// Takes a connection for the gateway, from an agent that sends even those through its proxy.
    using ToGateway = std::function<void(Fd)>;

    /// `own_hosts` are the agent's model's, which its user has chosen and may be anywhere.
    Proxy(Loop& loop, Fd listener, const Namespaces& inside, const Plan& plan, fs::path claims,
          std::vector<HostPort> own_hosts, SessionHost& host, Session& session,
          ToGateway to_gateway, const StringMap& login);

private:
    struct Client {
        Fd socket;
        std::string bytes;
        ProxyRequest request;
        std::unique_ptr<Stream> stream;
    };
    using Clients = std::list<Client>;

    /// Nothing if there are too many.
    std::optional<Clients::iterator> add_client(Fd socket);
    void accept(Fd socket);
    void forward(const HostPort& entry);
    bool stays_inside(Clients::iterator client);
    void on_data(Clients::iterator client, std::string_view bytes);
    void decide(Clients::iterator client);
    void ask(Clients::iterator client, const std::string& name);
    /// `connect` runs on the connection's own thread.
    void relay_to(Clients::iterator client, std::function<Fd()> connect);
    void refuse(Clients::iterator client, const std::string& why);
    void reply(Clients::iterator client, const char* status, const std::string& text);

    Loop& loop_;
    const Namespaces& inside_;
    const Plan& plan_;
    fs::path claims_;
    SessionHost& host_;
    Session& session_;
    ToGateway to_gateway_;
    const StringMap& login_;
    std::vector<HostPort> own_hosts_;
    /// Those of the plan, and those that a person has opened for this round.
    std::vector<HostPort> listed_;
    /// By "host:port": what a person said no to, and who waits for their word.
    StringMap refused_;
    std::map<std::string, std::vector<Clients::iterator>> waiting_;
    std::set<std::string> reached_;
    Clients clients_;
    Acceptor acceptor_;
    std::list<Acceptor> forwarders_;
};

}  // namespace pastor
