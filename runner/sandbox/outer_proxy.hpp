#pragma once

#include "core/base/files.hpp"
#include "runner/sandbox/proxy_request.hpp"

// The machine's own proxy, as in a company's network, which the sandbox's goes on through.
namespace pastor {

struct OuterProxy {
    HostPort address;
    /// A line for a request's head, or nothing.
    std::string authorization;

    /// By `https_proxy`, `http_proxy`, `all_proxy` and `no_proxy`, in either case. Nothing if the
    /// target is reached directly.
    static std::optional<OuterProxy> for_request(const ProxyRequest& request,
                                                 const StringMap& environment);

    /// Many proxies open tunnels only to port 443, so a request that has no body is put to the
    /// proxy as it is. Nothing may follow it, since that could ask the proxy for any other host.
    void adapt(ProxyRequest& request) const;

    /// Sends such a request, and returns where to read the answer. An error page is left out if
    /// there is a password, since Squid's quotes the request.
    Fd ask(Fd socket, ProxyRequest& request) const;

    /// Has the proxy at `socket` connect it to `target`. Throws an `Error` if it will not.
    void open_tunnel(const Fd& socket, const HostPort& target) const;
};

}  // namespace pastor
