#include "runner/sandbox/namespaces.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include "core/base/sockets.hpp"

namespace pastor {
namespace {

int open_wanted(Namespaces::Want want) {
    switch (want) {
        case Namespaces::Want::tcp4:
            return ::socket(AF_INET, SOCK_STREAM, 0);
        case Namespaces::Want::tcp6:
            return ::socket(AF_INET6, SOCK_STREAM, 0);
        case Namespaces::Want::shared_memory:
            return ::open("/proc/sysvipc/shm", O_RDONLY);
        case Namespaces::Want::message_queues:
            return ::open("/proc/sysvipc/msg", O_RDONLY);
        case Namespaces::Want::semaphores:
            return ::open("/proc/sysvipc/sem", O_RDONLY);
    }
    return -1;
}

}  // namespace

Fd Namespaces::open(Want want) const {
    if (::send(to_init_.get(), &want, sizeof want, MSG_NOSIGNAL) < 0) {
        return {};
    }
    return receive_packet(to_init_.get()).descriptor;
}

bool Namespaces::answer(const Fd& requests) {
    const std::string request = read_some(requests.get(), 1);
    if (!request.empty()) {
        send_packet(requests.get(), {"!", Fd(open_wanted(static_cast<Want>(request[0])))});
    }
    return !request.empty();
}

}  // namespace pastor
