#include "runner/sandbox/outer_proxy.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <charconv>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/sandbox/loopback.hpp"

namespace pastor {
namespace {

constexpr std::string_view kEndOfHead = "\r\n\r\n";

std::string first_set(const StringMap& environment, std::initializer_list<const char*> names) {
    for (const char* name : names) {
        if (std::string value = variable(environment, name); !value.empty()) {
            return value;
        }
    }
    return "";
}

std::string unescaped(std::string_view text) {
    std::string plain;
    for (std::size_t at = 0; at < text.size(); ++at) {
        unsigned char byte = 0;
        const char* digits = text.data() + at + 1;
        const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                               std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
        plain += is_escape ? static_cast<char>(byte) : text[at];
        at += is_escape ? 2 : 0;
    }
    return plain;
}

bool lies_in_block(const std::string& host, const std::string& block) {
    const auto slash = block.find('/');
    in_addr address{};
    in_addr start{};
    const auto bits = slash == std::string::npos ? 0 : std::strtoul(&block[slash + 1], nullptr, 10);
    return bits >= 1 && bits <= 32 && ::inet_pton(AF_INET, host.c_str(), &address) == 1 &&
           ::inet_pton(AF_INET, block.substr(0, slash).c_str(), &start) == 1 &&
           ntohl(address.s_addr ^ start.s_addr) >> (32 - bits) == 0;
}

bool is_exempt(const HostPort& target, const std::string& no_proxy) {
    const Strings entries = split(replace_all(no_proxy, " ", ","), ',');
    return std::any_of(entries.begin(), entries.end(), [&](const std::string& entry) {
        const auto named =
            HostPort::parse(entry.substr(std::min(entry.find_first_not_of("*."), entry.size())));
        return entry == "*" || entry == target.host || lies_in_block(target.host, entry) ||
               (named && (target.host == named->host || target.host.ends_with("." + named->host)) &&
                (!named->port || named->port == target.port));
    });
}

}  // namespace

std::optional<OuterProxy> OuterProxy::for_request(const ProxyRequest& request,
                                                  const StringMap& environment) {
    std::string url =
        request.is_tunnel
            ? first_set(environment, {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
            : first_set(environment, {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"});
    if (url.empty() || is_localhost(request.target.host) ||
        is_exempt(request.target, first_set(environment, {"no_proxy", "NO_PROXY"}))) {
        return std::nullopt;
    }
    if (const auto scheme = url.find("://"); scheme != std::string::npos) {
        if (lower(url.substr(0, scheme)) != "http") {
            return std::nullopt;
        }
        url.erase(0, scheme + 3);
    }
    OuterProxy proxy;
    if (const auto at = url.rfind('@'); at != std::string::npos) {
        proxy.authorization = fmt::format("Proxy-Authorization: Basic {}\r\n",
                                          to_base64(unescaped(url.substr(0, at))));
        url.erase(0, at + 1);
    }
    const auto address = HostPort::parse(url.substr(0, url.find('/')));
    if (!address) {
        throw Error("runtime_error", "the machine's proxy variable has no host in it");
    }
    proxy.address = {address->host, address->port.value_or(80)};
    return proxy;
}

void OuterProxy::adapt(ProxyRequest& request) const {
    std::string& head = request.opening;
    const std::string small = lower(head);
    request.is_for_outer_proxy = !request.is_tunnel &&
                                 (head.starts_with("GET /") || head.starts_with("HEAD /")) &&
                                 head.find(kEndOfHead) == head.size() - kEndOfHead.size() &&
                                 small.find("\ncontent-length:") == std::string::npos &&
                                 small.find("\ntransfer-encoding:") == std::string::npos &&
                                 small.find("\nupgrade:") == std::string::npos;
    if (request.is_for_outer_proxy) {
        head.insert(head.size() - 2, authorization);
        head.insert(head.find('/'), "http://" + request.target.text());
    }
}

Fd OuterProxy::ask(Fd socket, ProxyRequest& request) const {
    write_all(socket.get(), std::exchange(request.opening, {}));
    std::string status(std::string_view("HTTP/1.1 200").size(), ' ');
    ::recv(socket.get(), status.data(), status.size(), MSG_PEEK | MSG_WAITALL);
    const std::string code = status.substr(status.size() - 3);
    if (authorization.empty() || code[0] == '2' || code[0] == '3') {
        return socket;
    }
    auto [near, far] = make_socket_pair();
    write_all(far.get(), fmt::format("HTTP/1.1 {} From the machine's proxy\r\nContent-Length: "
                                     "0\r\nConnection: close\r\n\r\n",
                                     code[0] == '4' || code[0] == '5' ? code : "502"));
    return std::move(near);
}

void OuterProxy::open_tunnel(const Fd& socket, const HostPort& target) const {
    write_all(socket.get(), fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n",
                                        target.text(), authorization));
    // By the byte, since what follows the head is the target's.
    std::string head;
    for (std::string byte; !head.ends_with(kEndOfHead) && head.size() < kMaxProxyHeadBytes &&
                           !(byte = read_some(socket.get(), 1)).empty();) {
        head += byte;
    }
    const Strings status = split(first_line(head), ' ');
    if (!head.ends_with(kEndOfHead) || status.size() < 2 || !status[1].starts_with('2')) {
        throw Error(
            "runtime_error", "the machine's proxy {} did not connect to {}: {}", address.text(),
            target.text(),
            head.empty() ? "it gave no answer" : clip(printable_line(first_line(head)), 200));
    }
}

}  // namespace pastor
