#pragma once

#include "core/base/files.hpp"

namespace pastor {

/// Listens at `path`, in place of whatever socket was there, for this user only.
Fd listen_at(const fs::path& path);

/// An empty `Fd` when nothing listens at `path`.
Fd connect_to(const fs::path& path);

std::pair<Fd, Fd> make_socket_pair();

/// Listens on 127.0.0.1, at any free port for 0. Its connections send small writes at once.
Fd listen_on_loopback(int port);
int port_of(const Fd& listener);

/// A short message on a unix socket, with a descriptor if there is one.
struct Packet {
    std::string bytes;
    Fd descriptor;
};
void send_packet(int socket, const Packet& packet);

/// Blocks. It has no bytes if the other side has gone.
Packet receive_packet(int socket);

}  // namespace pastor
