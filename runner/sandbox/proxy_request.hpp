#pragma once

#include "core/config/sandbox.hpp"

namespace pastor {

constexpr std::size_t kMaxProxyHeadBytes = 32 << 10;

/// What a program asks of an HTTP proxy.
struct ProxyRequest {
    /// Always with its port.
    HostPort target;
    bool is_tunnel = false;
    /// What to send the target first.
    std::string opening;
    /// Then `opening` is all that may be sent.
    bool is_for_outer_proxy = false;
};

/// Nothing while its head has yet to end. Throws an `Error` if it is malformed or too long.
std::optional<ProxyRequest> parse_proxy_request(std::string_view bytes);

}  // namespace pastor
