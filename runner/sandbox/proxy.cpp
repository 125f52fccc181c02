#include "runner/sandbox/proxy.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <csignal>
#include <thread>

#include "core/base/error.hpp"
#include "core/base/sockets.hpp"
#include "runner/round/head_stream.hpp"
#include "runner/sandbox/box.hpp"
#include "runner/sandbox/loopback.hpp"
#include "runner/sandbox/tunnel.hpp"

namespace pastor {
namespace {

/// Each takes six of the usual 1,024 descriptors.
constexpr std::size_t kMaxClients = 128;

void tunnel(const Fd& client, const ProxyRequest& request, const std::function<Fd()>& connect) {
    sigset_t all;
    sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    const Fd server = connect();
    ::fcntl(client.get(), F_SETFL, 0);
    write_all(client.get(), request.is_tunnel ? "HTTP/1.1 200 Connected\r\n\r\n" : "");
    write_all(server.get(), request.opening);
    if (request.is_for_outer_proxy) {
        return relay_answer(client, server);
    }
    relay(client, server);
}

}  // namespace

Proxy::Proxy(Loop& loop, Fd listener, const Namespaces& inside, const Plan& plan, fs::path claims,
             std::vector<HostPort> own_hosts, SessionHost& host, Session& session,
             ToGateway to_gateway, const StringMap& login)
    : loop_(loop),
      inside_(inside),
      plan_(plan),
      claims_(std::move(claims)),
      host_(host),
      session_(session),
      to_gateway_(std::move(to_gateway)),
      login_(login),
      own_hosts_(std::move(own_hosts)),
      acceptor_(loop, std::move(listener), [this](Fd socket) { accept(std::move(socket)); }) {
    for (const auto& entry : plan.containment.sandbox.network) {
        listed_.push_back(HostPort::parse(entry).value());
    }
    for (const auto* entries : {&own_hosts_, &listed_}) {
        for (const HostPort& entry : *entries) {
            forward(entry);
        }
    }
}

/// An opened port of the machine's loopback appears at the same port of the sandbox's.
void Proxy::forward(const HostPort& entry) {
    for (Fd& listener : listen_inside(inside_, entry)) {
        forwarders_.emplace_back(loop_, std::move(listener), [this, entry](Fd socket) {
            if (const auto client = add_client(std::move(socket))) {
                (*client)->request.target = entry;
                decide(*client);
            }
        });
    }
}

std::optional<Proxy::Clients::iterator> Proxy::add_client(Fd socket) {
    const auto client = clients_.emplace(clients_.end());
    client->socket = std::move(socket);
    if (clients_.size() > kMaxClients) {
        reply(client, "503 Service Unavailable", "a sandbox may have 128 connections at once");
        return std::nullopt;
    }
    return client;
}

void Proxy::accept(Fd socket) {
    const auto added = add_client(std::move(socket));
    if (!added) {
        return;
    }
    const auto client = *added;
    client->stream = std::make_unique<Stream>(
        loop_, duplicate(client->socket.get()),
        Stream::Handlers{[this, client](std::string_view bytes) { on_data(client, bytes); },
                         [this, client] { clients_.erase(client); }});
}

void Proxy::on_data(Clients::iterator client, std::string_view bytes) {
    try {
        auto request = parse_proxy_request(client->bytes += bytes);
        if (!request) {
            return;
        }
        client->request = std::move(*request);
    } catch (const Error& flaw) {
        return reply(client, "400 Bad Request", flaw.what());
    }
    client->stream.reset();
    client->bytes = std::string();
    if (!stays_inside(client)) {
        decide(client);
    }
}

/// A server of the task's own comes first, also for a program that sends everything to its proxy.
bool Proxy::stays_inside(Clients::iterator client) {
    HostPort& target = client->request.target;
    const auto is_opened = [&](const std::string& host) {
        return opens(own_hosts_, {host, target.port}) || opens(listed_, {host, target.port});
    };
    const int port = target.port.value_or(0);
    const bool is_opened_machine =
        is_opened(target.host) && target.host == lower(host_name()) && !is_localhost(target.host);
    if (port == kProxyPort || port == kGatewayPort || is_opened_machine) {
        return false;
    }
    if (Fd server = connect_inside(inside_, target)) {
        relay_to(client, [socket = server.release()] { return Fd(socket); });
        return true;
    }
    if (!is_localhost(target.host) || is_opened(target.host)) {
        return false;
    }
    for (const char* address : {"127.0.0.1", "::1"}) {
        if (target.host == "localhost" && is_opened(address)) {
            target.host = address;
            return false;
        }
    }
    clients_.erase(client);  // Any reply would pass for that of a server which is not up yet.
    return true;
}

void Proxy::decide(Clients::iterator client) {
    const HostPort& target = client->request.target;
    const std::string name = target.text();
    const bool is_own = opens(own_hosts_, target);
    if (plan_.api && target.host == "127.0.0.1" && target.port == kGatewayPort) {
        auto [near, far] = make_socket_pair();
        to_gateway_(std::move(far));
        relay_to(client, [socket = near.release()] { return Fd(socket); });
    } else if (is_own || opens(listed_, target)) {
        if (!is_own && reached_.insert(name).second) {
            host_.audit({AuditRecord::Kind::tool, name, "", kNetworkTool});
        }
        relay_to(client, [this, name, client, is_own, listed = listed_] {
            return plan_.containment.level == Isolation::vm
                       ? open_head_stream(claims_, plan_.launch, name)
                       : connect_checked(client->request, listed, is_own, login_);
        });
    } else if (const auto earlier = refused_.find(name); earlier != refused_.end()) {
        refuse(client, earlier->second);
    } else if (plan_.oversight.approvals.empty() || plan_.oversight.refuses(plan_.mode)) {
        refuse(client, plan_.sets_up ? "it is not in the repo's setup_network"
                                     : "it is not in sandbox.network");
    } else {
        ask(client, name);
    }
}

void Proxy::ask(Clients::iterator client, const std::string& name) {
    waiting_[name].push_back(client);
    if (waiting_[name].size() > 1) {
        return;
    }
    session_.on_waiting(true);
    host_.ask({"",
               kNetworkTool,
               name,
               "",
               "it is not in sandbox.network; an approval opens it until this round ends",
               {},
               {},
               true},
              [this, name, target = client->request.target](const Answer& answer) {
                  if (answer.allow) {
                      listed_.push_back(target);
                  } else {
                      refused_[name] = answer.why;
                  }
                  const auto waiting = waiting_.extract(name);
                  for (const auto& each : waiting.mapped()) {
                      decide(each);
                  }
                  session_.on_waiting(false);
              });
}

void Proxy::relay_to(Clients::iterator client, std::function<Fd()> connect) {
    // Until it has posted its end, the thread alone uses the client.
    std::thread([this, client, connect = std::move(connect)] {
        try {
            tunnel(client->socket, client->request, connect);
            loop_.post([this, client] { clients_.erase(client); });
        } catch (const std::exception& failure) {
            loop_.post([this, client, code = code_of(failure), why = std::string(failure.what())] {
                if (code == "refused") {
                    refuse(client, why);
                } else {
                    reply(client, "502 Bad Gateway", why);
                }
            });
        }
    }).detach();
}

void Proxy::refuse(Clients::iterator client, const std::string& why) {
    const std::string name = client->request.target.text();
    const std::string told = fmt::format("pastor refused a connection to {}: {}", name, why);
    host_.audit({AuditRecord::Kind::refused, name, "", kNetworkTool, why});
    host_.announce(told);
    session_.on_refusal(told);
    reply(client, "403 Forbidden", told);
}

void Proxy::reply(Clients::iterator client, const char* status, const std::string& text) {
    const std::string reply = fmt::format(
        "HTTP/1.1 {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: "
        "close\r\n\r\n{}\n",
        status, text.size() + 1, text);
    ::send(client->socket.get(), reply.data(), reply.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    clients_.erase(client);
}

}  // namespace pastor
