#include "runner/guard/listener.hpp"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

namespace pastor {
namespace {

// Since Linux 6.6: hand the CPU straight to the other side, which is all that either waits for.
constexpr unsigned long kSetFlags = SECCOMP_IOW(4, __u64);
constexpr unsigned long kSyncWakeUp = 1;

Notice::Call call_in(const seccomp_data& data) {
    const auto is = [&](const char* name) {
        return data.nr == seccomp_syscall_resolve_name_arch(data.arch, name);
    };
    if (is("execve") || is("execveat")) {
        return Notice::Call::start;
    }
    return is("rt_sigaction") ? Notice::Call::sigaction : Notice::Call::truncate;
}

}  // namespace

Listener::Listener(Loop& loop, Fd fd, std::function<void(const Notice&)> on_notice)
    : fd_(std::move(fd)), on_notice_(std::move(on_notice)) {
    ::ioctl(fd_.get(), kSetFlags, kSyncWakeUp);
    watch_.emplace(loop, duplicate(fd_.get()), [this] { receive(); });
}

void Listener::receive() {
    // Receiving blocks, whatever the descriptor's flags say.
    pollfd state{fd_.get(), POLLIN, 0};
    ::poll(&state, 1, 0);
    seccomp_notif request{};
    if ((state.revents & POLLHUP) != 0) {
        return watch_.reset();
    }
    if ((state.revents & POLLIN) == 0 ||
        ::ioctl(fd_.get(), SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) {
        return;
    }
    const bool relative = request.data.nr == SYS_execveat;
    const auto* arguments = &request.data.args[relative ? 1 : 0];
    on_notice_({request.id, static_cast<pid_t>(request.pid),
                request.data.arch == seccomp_arch_native(),
                relative ? static_cast<int>(request.data.args[0]) : AT_FDCWD, arguments[0],
                arguments[1], arguments[2], call_in(request.data),
                static_cast<std::int64_t>(arguments[1]), arguments[1]});
}

bool Listener::still_waits(const Notice& notice) const {
    return ::ioctl(fd_.get(), SECCOMP_IOCTL_NOTIF_ID_VALID, &notice.id) == 0;
}

void Listener::let_through(const Notice& notice) const {
    seccomp_notif_resp response{notice.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ::ioctl(fd_.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void Listener::fail(const Notice& notice, int error) const {
    seccomp_notif_resp response{notice.id, 0, -error, 0};
    ::ioctl(fd_.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

}  // namespace pastor
