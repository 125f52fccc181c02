#include "core/base/sockets.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <mutex>

#include "core/base/error.hpp"

namespace pastor {
namespace {

/// Calls `bind` or `connect`. An address holds about 100 bytes, so a longer path is reached
/// from inside its folder.
template <typename Call>
int with_address(const Fd& socket, const fs::path& path, Call call) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    const auto call_with = [&](const std::string& name) {
        name.copy(address.sun_path, sizeof address.sun_path - 1);
        return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
    };
    if (path.native().size() < sizeof address.sun_path) {
        return call_with(path);
    }
    static std::mutex current_folder;  // Threads share it.
    const std::lock_guard held(current_folder);
    const Fd previous = open_file(".", O_RDONLY | O_DIRECTORY);
    const int result = ::chdir(path.parent_path().c_str()) == 0 ? call_with(path.filename()) : -1;
    return ::fchdir(previous.get()) == 0 ? result : -1;
}

/// What `sendmsg` and `recvmsg` need for some bytes and one descriptor.
struct Envelope {
    explicit Envelope(std::string& bytes) : data{bytes.data(), bytes.size()} {
        message.msg_iov = &data;
        message.msg_iovlen = 1;
        message.msg_control = control.data();
        message.msg_controllen = control.size();
    }

    iovec data;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{};
};

}  // namespace

Fd listen_at(const fs::path& path) {
    Fd socket(::socket(AF_UNIX, SOCK_STREAM, 0));
    ::unlink(path.c_str());
    if (with_address(socket, path, ::bind) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
        throw system_failure("listen at " + path.string());
    }
    fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
    return socket;
}

Fd connect_to(const fs::path& path) {
    Fd socket(::socket(AF_UNIX, SOCK_STREAM, 0));
    if (with_address(socket, path, ::connect) == 0) {
        return socket;
    }
    if (errno == ENOENT || errno == ECONNREFUSED || errno == ECONNRESET) {
        return {};
    }
    throw system_failure("connect to " + path.string());
}

std::pair<Fd, Fd> make_socket_pair() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) {
        throw system_failure("make a socket pair");
    }
    return {Fd(ends[0]), Fd(ends[1])};
}

Fd listen_on_loopback(int port) {
    Fd socket(::socket(AF_INET, SOCK_STREAM, 0));
    ::fcntl(socket.get(), F_SETFD, FD_CLOEXEC);
    const sockaddr_in address{
        AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
    const int yes = 1;
    if (::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes) != 0 ||
        ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(socket.get(), SOMAXCONN) != 0) {
        throw system_failure("listen on loopback");
    }
    return socket;
}

int port_of(const Fd& listener) {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    ::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin_port);
}

void send_packet(int socket, const Packet& packet) {
    std::string bytes = packet.bytes;
    Envelope envelope(bytes);
    cmsghdr* control = CMSG_FIRSTHDR(&envelope.message);
    *control = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    const int fd = packet.descriptor.get();
    std::memcpy(CMSG_DATA(control), &fd, sizeof fd);
    envelope.message.msg_controllen = packet.descriptor ? envelope.control.size() : 0;
    if (::sendmsg(socket, &envelope.message, MSG_NOSIGNAL) < 0) {
        throw system_failure("write to a socket");
    }
}

Packet receive_packet(int socket) {
    Packet packet{std::string(4096, '\0'), {}};
    Envelope envelope(packet.bytes);
    ssize_t count = 0;
    while ((count = ::recvmsg(socket, &envelope.message, 0)) < 0 && errno == EINTR) {
    }
    packet.bytes.resize(std::max<ssize_t>(count, 0));
    if (const cmsghdr* control = count > 0 ? CMSG_FIRSTHDR(&envelope.message) : nullptr) {
        int fd = -1;
        std::memcpy(&fd, CMSG_DATA(control), sizeof fd);
        packet.descriptor = Fd(fd);
    }
    return packet;
}

}  // namespace pastor
