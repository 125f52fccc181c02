#include "runner/sandbox/tunnel.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <thread>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "runner/round/head_stream.hpp"
#include "runner/sandbox/outer_proxy.hpp"
#include "runner/sandbox/resolver.hpp"
#include "runner/sandbox/socket_address.hpp"

namespace pastor {
namespace {

constexpr timeval kConnectTimeout{15, 0};

struct AddressBlock {
    std::uint32_t start;
    unsigned bits;
};
constexpr std::array kNotPublic = std::to_array<AddressBlock>({
    {0x00000000, 8},
    {0x0A000000, 8},
    {0x64400000, 10},
    {0x7F000000, 8},
    {0xA9FE0000, 16},
    {0xAC100000, 12},
    {0xC0000000, 24},
    {0xC0A80000, 16},
    {0xC6120000, 15},
    {0xE0000000, 3},
});

Fd connect_to_address(const std::string& address, int port) {
    const SocketAddress to(address, port);
    Fd socket(::socket(to.is_six() ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval for_ever{};
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kConnectTimeout, sizeof kConnectTimeout);
    if (::connect(socket.get(), to.get(), to.size()) != 0) {
        return {};
    }
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &for_ever, sizeof for_ever);
    return socket;
}

Fd connect_through(const OuterProxy& proxy, ProxyRequest& request) {
    for (const auto& address : resolve_host(proxy.address.host)) {
        if (Fd socket = connect_to_address(address, proxy.address.port.value())) {
            proxy.adapt(request);
            if (request.is_for_outer_proxy) {
                return proxy.ask(std::move(socket), request);
            }
            proxy.open_tunnel(socket, request.target);
            return socket;
        }
    }
    throw Error("runtime_error", "cannot reach the machine's proxy {}", proxy.address.text());
}

/// Through a pipe, so that the bytes never enter the keeper's own memory.
void pour(const Fd& from, const Fd& to, const Pipe& pipe) {
    constexpr std::size_t kMost = 1 << 20;
    const int on = 1;
    ::setsockopt(to.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    ssize_t held = 0;
    while ((held = ::splice(from.get(), nullptr, pipe.write.get(), nullptr, kMost, 0)) > 0) {
        for (ssize_t sent = 0; held > 0 && sent >= 0; held -= std::max<ssize_t>(sent, 0)) {
            sent = ::splice(pipe.read.get(), nullptr, to.get(), nullptr, held, 0);
        }
        if (held > 0) {
            break;
        }
    }
    ::shutdown(to.get(), held == 0 ? SHUT_WR : SHUT_RDWR);
}

}  // namespace

bool is_public_address(const std::string& address) {
    if (in_addr four{}; ::inet_pton(AF_INET, address.c_str(), &four) == 1) {
        return std::none_of(kNotPublic.begin(), kNotPublic.end(), [&](const AddressBlock& block) {
            return (ntohl(four.s_addr) ^ block.start) >> (32 - block.bits) == 0;
        });
    }
    // Only 2000::/3 is global. Teredo and 6to4 lie in it, and can wrap any IPv4 address.
    std::array<std::uint16_t, 8> groups{};
    if (::inet_pton(AF_INET6, address.c_str(), groups.data()) != 1) {
        return false;
    }
    const unsigned first = ntohs(groups[0]);
    return first >> 13U == 1 && first != 0x2002 && (first != 0x2001 || groups[1] != 0);
}

bool opens(const std::vector<HostPort>& entries, const HostPort& target) {
    return std::any_of(entries.begin(), entries.end(),
                       [&](const HostPort& entry) { return entry.covers(target); });
}

Fd connect_checked(ProxyRequest& request, const std::vector<HostPort>& listed, bool trusted,
                   const StringMap& environment) {
    const HostPort& target = request.target;
    const auto proxy = OuterProxy::for_request(request, environment);
    const auto permits = [&](const std::string& address) {
        return trusted || is_public_address(address) || opens(listed, {address, target.port});
    };
    const Strings addresses = resolve_host(target.host);
    // Behind a proxy, often only the proxy can look up a name of the internet.
    if (proxy && std::all_of(addresses.begin(), addresses.end(), permits)) {
        return connect_through(*proxy, request);
    }
    if (addresses.empty()) {
        throw Error("runtime_error", "{} does not resolve", target.host);
    }
    if (std::none_of(addresses.begin(), addresses.end(), permits)) {
        throw Error(
            "refused",
            "it resolves to {}, which is not a public address and is not in sandbox.network itself",
            addresses[0]);
    }
    for (const auto& address : addresses) {
        if (Fd socket =
                permits(address) ? connect_to_address(address, target.port.value()) : Fd()) {
            return socket;
        }
    }
    throw system_failure("reach " + target.host);
}

void reach_for_vm(const std::string& target, const Strings& entries) {
    Fd server;
    const auto connect = [&] {
        std::vector<HostPort> listed;
        for (const auto& entry : entries) {
            listed.push_back(HostPort::parse(entry).value_or(HostPort{}));
        }
        const HostPort host = HostPort::parse(target).value();
        if (!host.port || !opens(listed, host)) {
            throw Error("refused", "it is not in sandbox.network");
        }
        ProxyRequest request{host, true, ""};
        server = connect_checked(request, listed, false, current_environment());
    };
    if (answer_head_stream(connect)) {
        relay(Fd(STDIN_FILENO), server);
    }
}

void relay(const Fd& a, const Fd& b) {
    const Pipe there = make_pipe();
    const Pipe back = make_pipe();
    const std::jthread other([&] { pour(a, b, there); });
    pour(b, a, back);
}

void relay_answer(const Fd& client, const Fd& server) {
    const Pipe back = make_pipe();
    const std::jthread other([&] {
        for (std::array<char, 4096> dropped{};
             ::read(client.get(), dropped.data(), dropped.size()) > 0;) {
        }
        ::shutdown(server.get(), SHUT_WR);
    });
    pour(server, client, back);
}

}  // namespace pastor
