#include "runner/sandbox/resolver.hpp"

// What replaces ares_fds is not in Debian 12's c-ares.
#define CARES_NO_DEPRECATED
#include <ares.h>
#include <arpa/inet.h>
#include <netdb.h>

#include <array>
#include <future>
#include <memory>
#include <mutex>

#include "core/base/error.hpp"

namespace pastor {
namespace {

constexpr std::chrono::seconds kKept{30};

void on_resolved(void* into, int status, int /*timeouts*/, ares_addrinfo* found) {
    for (auto* node = status == ARES_SUCCESS ? found->nodes : nullptr; node != nullptr;
         node = node->ai_next) {
        std::array<char, INET6_ADDRSTRLEN> text{};
        const void* address =
            node->ai_family == AF_INET
                ? static_cast<void*>(&reinterpret_cast<sockaddr_in*>(node->ai_addr)->sin_addr)
                : &reinterpret_cast<sockaddr_in6*>(node->ai_addr)->sin6_addr;
        static_cast<Strings*>(into)->emplace_back(
            ::inet_ntop(node->ai_family, address, text.data(), text.size()));
    }
    if (found != nullptr) {
        ares_freeaddrinfo(found);
    }
}

/// With c-ares, since a static program cannot use the C library's resolver.
Strings look_up(const std::string& host) {
    ares_channel channel = nullptr;
    ares_options options{};
    options.tries = 2;
    if (ares_init_options(&channel, &options, ARES_OPT_TRIES) != ARES_SUCCESS) {
        throw Error("runtime_error", "the machine's resolver cannot be read");
    }
    const std::unique_ptr<ares_channeldata, decltype(&ares_destroy)> owner(channel, ares_destroy);
    Strings addresses;
    const ares_addrinfo_hints hints{0, AF_UNSPEC, SOCK_STREAM, 0};
    ares_getaddrinfo(channel, host.c_str(), nullptr, &hints, on_resolved, &addresses);
    while (true) {
        fd_set readers{};
        fd_set writers{};
        timeval wait{};
        const int count = ares_fds(channel, &readers, &writers);
        if (count == 0) {
            return addresses;
        }
        ::select(count, &readers, &writers, nullptr, ares_timeout(channel, nullptr, &wait));
        ares_process(channel, &readers, &writers);
    }
}

}  // namespace

Strings resolve_host(const std::string& host) {
    if (in6_addr any{}; ::inet_pton(AF_INET, host.c_str(), &any) == 1 || contains(host, ':')) {
        return {host};
    }
    struct Lookup {
        std::chrono::steady_clock::time_point began;
        std::shared_future<Strings> addresses;
    };
    static std::mutex mutex;
    // Never freed, since a connection's thread may outlive `main`.
    static auto& lookups = *new std::map<std::string, Lookup>;

    std::unique_lock lock(mutex);
    const auto now = std::chrono::steady_clock::now();
    std::erase_if(lookups, [&](const auto& entry) { return now - entry.second.began > kKept; });
    const auto addresses =
        lookups
            .try_emplace(host,
                         Lookup{now, std::async(std::launch::deferred, look_up, host).share()})
            .first->second.addresses;
    lock.unlock();
    if (addresses.get().empty()) {
        lock.lock();
        lookups.erase(host);
    }
    return addresses.get();
}

}  // namespace pastor

// c-ares names these for services, which it is never given. The C library's own need shared
// libraries.
extern "C" servent* getservbyname(const char* /*name*/, const char* /*protocol*/) {
    return nullptr;
}
extern "C" int getservbyport_r(int /*port*/, const char* /*protocol*/, servent* /*entry*/,
                               char* /*buffer*/, std::size_t /*size*/, servent** result) {
    *result = nullptr;
    return 0;
}
