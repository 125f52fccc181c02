#include "runner/sandbox/loopback.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/utsname.h>

#include "runner/sandbox/box.hpp"
#include "runner/sandbox/socket_address.hpp"

namespace pastor {
namespace {

/// On loopback a connection waits only when its server's backlog is full. The kernel then tries
/// again after 1 and 3 seconds.
constexpr timeval kBacklogTimeout{4, 0};

Strings addresses_inside(const std::string& host) {
    if (host == "localhost" || host.ends_with(".localhost") || host == lower(host_name())) {
        return {"127.0.0.1", "::1"};
    }
    in_addr four{};
    const bool is_own =
        host == "::1" || host == "::" || host == "0.0.0.0" ||
        (host.starts_with("127.") && ::inet_pton(AF_INET, host.c_str(), &four) == 1);
    return is_own ? Strings{host} : Strings{};
}

/// A socket in the sandbox on which `call`, which is `bind` or `connect`, has succeeded.
template <typename Call>
Fd socket_inside(const Namespaces& inside, const std::string& address, int port, Call call) {
    const SocketAddress to(address, port);
    Fd socket = inside.open(to.is_six() ? Namespaces::Want::tcp6 : Namespaces::Want::tcp4);
    const int on = 1;
    const timeval for_ever{};
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kBacklogTimeout, sizeof kBacklogTimeout);
    const int result = call(socket.get(), to.get(), to.size());
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &for_ever, sizeof for_ever);
    return result == 0 ? std::move(socket) : Fd();
}

}  // namespace

std::string host_name() {
    utsname names{};
    ::uname(&names);
    return names.nodename;
}

bool is_localhost(std::string_view host) {
    return host == "localhost" || host == "127.0.0.1" || host == "::1";
}

bool can_be_forwarded(const HostPort& entry) {
    return is_localhost(entry.host) && entry.port >= IPPORT_RESERVED && entry.port != kProxyPort &&
           entry.port != kGatewayPort;
}

std::vector<Fd> listen_inside(const Namespaces& inside, const HostPort& entry) {
    std::vector<Fd> listeners;
    for (const auto& address : can_be_forwarded(entry) ? addresses_inside(entry.host) : Strings{}) {
        // It fails where IPv6 is off, or an earlier entry has the same port.
        Fd socket = socket_inside(inside, address, entry.port.value(), ::bind);
        if (socket && ::listen(socket.get(), SOMAXCONN) == 0) {
            listeners.push_back(std::move(socket));
        }
    }
    return listeners;
}

Fd connect_inside(const Namespaces& inside, const HostPort& target) {
    for (const auto& address : addresses_inside(target.host)) {
        if (Fd socket = socket_inside(inside, address, target.port.value(), ::connect)) {
            return socket;
        }
    }
    return {};
}

}  // namespace pastor
