#include "runner/sandbox/proxy_request.hpp"

#include "core/base/error.hpp"
#include "core/base/request_reader.hpp"

namespace pastor {
namespace {

/// The connection is to one host alone, so the next request must open its own.
std::string head_for_server(const RequestReader& request, const std::string& authority,
                            const std::string& path) {
    std::string head =
        fmt::format("{} {}{} {}\r\nHost: {}\r\nConnection: close\r\n", request.method,
                    path.starts_with('/') ? "" : "/", path, request.version, authority);
    for (const auto& [spelling, value] : request.fields) {
        const std::string name = lower(spelling);
        if (name != "host" && name != "connection" && !name.starts_with("proxy-")) {
            head += fmt::format("{}: {}\r\n", spelling, value);
        }
    }
    return head + "\r\n";
}

}  // namespace

std::optional<ProxyRequest> parse_proxy_request(std::string_view bytes) {
    constexpr std::string_view kScheme = "http://";
    constexpr std::string_view kHeadEnd = "\r\n\r\n";
    const auto head_end = bytes.substr(0, kMaxProxyHeadBytes).find(kHeadEnd);
    if (head_end == std::string_view::npos) {
        if (bytes.size() >= kMaxProxyHeadBytes) {
            throw Error("too_large", "the request's head is longer than 32 KiB");
        }
        return std::nullopt;
    }
    // Only the head is parsed. What follows it is relayed as it is.
    const std::string_view head = bytes.substr(0, head_end + kHeadEnd.size());
    RequestReader request;
    try {
        request.feed(head);
    } catch (const Error& flaw) {
        throw Error("usage_error", "{}", flaw.what());
    }
    const bool is_tunnel = request.method == "CONNECT";
    if (!request.has_head || (!is_tunnel && !request.target.starts_with(kScheme))) {
        throw Error("usage_error", "this proxy takes CONNECT, or a request for an http:// address");
    }
    const std::string address = request.target.substr(is_tunnel ? 0 : kScheme.size());
    const std::string authority = address.substr(0, address.find_first_of("/?"));
    const auto target = HostPort::parse(authority);
    if (!target || target->host.starts_with('*')) {
        throw Error("usage_error", "\"{}\" is not a host", clip(authority, 80));
    }
    std::string opening =
        is_tunnel ? "" : head_for_server(request, authority, address.substr(authority.size()));
    opening += bytes.substr(head.size());
    return ProxyRequest{
        {target->host, target->port.value_or(is_tunnel ? 443 : 80)}, is_tunnel, std::move(opening)};
}

}  // namespace pastor
