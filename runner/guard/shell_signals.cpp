#include "runner/guard/shell_signals.hpp"

#include <fmt/core.h>
#include <sys/uio.h>

#include <array>
#include <csignal>

#include "core/base/text.hpp"

namespace pastor {
namespace {

constexpr std::array kShellsWithoutRestart{"sh",  "dash", "ash",  "busybox", "zsh",
                                           "ksh", "mksh", "yash", "posh"};

/// How the kernel's `struct sigaction` begins, which is not how the C library's does.
struct KernelAction {
    std::uint64_t handler = 0;
    std::uint64_t flags = 0;
};

bool runs_such_a_shell(pid_t thread) {
    std::error_code gone;
    const std::string name = fs::read_symlink(fmt::format("/proc/{}/exe", thread), gone).filename();
    return contains(kShellsWithoutRestart, name.substr(0, name.find_first_of("-. 0123456789")));
}

}  // namespace

void restart_after_child_exits(const Listener& listener, const Notice& notice) {
    KernelAction action;
    const iovec here{&action, sizeof action};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const iovec there{reinterpret_cast<void*>(notice.action), sizeof action};
    if (notice.native &&
        ::process_vm_readv(notice.thread, &here, 1, &there, 1, 0) == sizeof action &&
        action.handler > 1 &&  // Neither SIG_DFL nor SIG_IGN.
        (action.flags & SA_RESTART) == 0 && runs_such_a_shell(notice.thread) &&
        listener.still_waits(notice)) {
        action.flags |= SA_RESTART;
        ::process_vm_writev(notice.thread, &here, 1, &there, 1, 0);
    }
}

}  // namespace pastor
