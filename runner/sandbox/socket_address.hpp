#pragma once

#include <arpa/inet.h>

#include <cstdint>
#include <string>

namespace pastor {

/// An address of either family and a port, as `bind` and `connect` take them.
class SocketAddress {
public:
    SocketAddress(const std::string& address, int port)
        : four_{AF_INET, htons(static_cast<std::uint16_t>(port)), {}, {}},
          six_{AF_INET6, four_.sin_port, 0, {}, 0},
          is_six_(::inet_pton(AF_INET, address.c_str(), &four_.sin_addr) != 1) {
        ::inet_pton(AF_INET6, address.c_str(), &six_.sin6_addr);
    }

    bool is_six() const { return is_six_; }
    const sockaddr* get() const {
        return is_six_ ? reinterpret_cast<const sockaddr*>(&six_)
                       : reinterpret_cast<const sockaddr*>(&four_);
    }
    socklen_t size() const { return is_six_ ? sizeof six_ : sizeof four_; }

private:
    sockaddr_in four_;
    sockaddr_in6 six_;
    bool is_six_;
};

}  // namespace pastor
