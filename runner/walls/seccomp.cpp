#include "runner/walls/seccomp.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "runner/round/system_fixes.hpp"

namespace pastor {
namespace {

using Filter = std::unique_ptr<void, decltype(&seccomp_release)>;

void check_filter(int result) {
    if (result < 0) {
        errno = -result;
        throw system_failure("build a seccomp filter");
    }
}

/// A call through an ABI that the filter does not know kills its thread.
Filter new_filter() {
    Filter filter(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
    check_filter(filter ? 0 : -ENOMEM);
    if (seccomp_arch_native() == SCMP_ARCH_X86_64) {
        check_filter(seccomp_arch_add(filter.get(), SCMP_ARCH_X86));
    }
    return filter;
}

/// Not through libseccomp, whose 2.5 cannot pass the flag that keeps signals from ending a wait.
int load(const Filter& filter, unsigned long flags) {
    const Fd memory(::memfd_create("filter", MFD_CLOEXEC));
    check_filter(seccomp_export_bpf(filter.get(), memory.get()));
    ::lseek(memory.get(), 0, SEEK_SET);
    std::string code = read_all(memory.get(), 1 << 20, "the filter");
    sock_fprog program{static_cast<unsigned short>(code.size() / sizeof(sock_filter)),
                       reinterpret_cast<sock_filter*>(code.data())};
    ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return static_cast<int>(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                      flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program));
}

void enforce_filter(const Filter& filter) {
    if (load(filter, 0) != 0) {
        throw system_failure("set a seccomp filter");
    }
}

void on_truncate(const Filter& filter, std::uint32_t action) {
    for (const int call : {SCMP_SYS(truncate), SCMP_SYS(truncate64)}) {
        check_filter(seccomp_rule_add(filter.get(), action, call, 0));
    }
}

void require_readable_children() {
    const auto scope = read_file("/proc/sys/kernel/yama/ptrace_scope", 100);
    if (scope && trim(*scope) >= (::geteuid() == 0 ? "3" : "2")) {
        throw Error("unsupported",
                    "kernel.yama.ptrace_scope is {}, which hides a task's commands from its "
                    "keeper; set it to 1",
                    trim(*scope));
    }
}

/// Below the main thread's stack in every process. The kernel scatters those over at most 16 GiB.
std::uint64_t lowest_main_stack() {
    return ::getauxval(AT_RANDOM) - (std::uint64_t{17} << 30);  // That points into our own.
}

}  // namespace

Fd report_program_starts(bool with_truncations) {
    require_readable_children();
    if (seccomp_api_get() < 5) {
        throw Error("unsupported",
                    "seccomp's user notification is missing or blocked; it needs Linux 5.6, and a "
                    "container that permits it");
    }
    const Filter filter = new_filter();
    check_filter(seccomp_rule_add(filter.get(), SCMP_ACT_NOTIFY, SCMP_SYS(execve), 0));
    check_filter(seccomp_rule_add(filter.get(), SCMP_ACT_NOTIFY, SCMP_SYS(execveat), 0));
    // See `restart_after_child_exits`. Those shells do not ask for the old handler, as bash and
    // the interpreters do, which are thus spared the wait. So is `posix_spawn`, which resets the
    // handler from a stack of its own.
    const std::array<scmp_arg_cmp, 3> sets_handler{{{0, SCMP_CMP_EQ, SIGCHLD, 0},
                                                    {1, SCMP_CMP_GE, lowest_main_stack(), 0},
                                                    {2, SCMP_CMP_EQ, 0, 0}}};
    check_filter(seccomp_rule_add_array(filter.get(), SCMP_ACT_NOTIFY, SCMP_SYS(rt_sigaction),
                                        sets_handler.size(), sets_handler.data()));
    if (with_truncations) {
        on_truncate(filter, SCMP_ACT_NOTIFY);
    }
    // The newest listener has the last word, and the kernel permits one once ours is closed.
    const scmp_arg_cmp wants_listener{1, SCMP_CMP_MASKED_EQ, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                                      SECCOMP_FILTER_FLAG_NEW_LISTENER};
    check_filter(seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(EBUSY), SCMP_SYS(seccomp), 1,
                                        &wants_listener));

    int listener =
        load(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
    if (listener < 0 && errno == EINVAL) {
        listener = load(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER);  // Before Linux 5.19.
    }
    if (listener < 0 && errno == EBUSY) {
        throw Error("unsupported", "another seccomp listener already watches this login; {}",
                    fix_for_listener(SystemFacts::of_this_machine()));
    }
    return listener >= 0 ? Fd(listener) : throw system_failure("set a seccomp filter");
}

void require_seccomp() {
    if (seccomp_api_get() < 2) {
        throw Error(
            "unsupported",
            "Landlock is older than that of Linux 6.2, so a file can be emptied, and seccomp "
            "is blocked");
    }
}

void forbid_truncation() {
    require_seccomp();
    const Filter filter = new_filter();
    // With no tracer this fails the call. Unlike an error, it yields to the guard's notification.
    on_truncate(filter, SCMP_ACT_TRACE(0));
    for (const auto& [call, flags] :
         {std::pair(SCMP_SYS(open), 1U), std::pair(SCMP_SYS(openat), 2U),
          std::pair(SCMP_SYS(open_by_handle_at), 2U)}) {
        // Both access bits together open a file for neither reading nor writing.
        for (const scmp_datum_t access : {O_RDONLY, O_ACCMODE}) {
            const scmp_arg_cmp truncates{flags, SCMP_CMP_MASKED_EQ, O_TRUNC | O_ACCMODE,
                                         O_TRUNC | access};
            check_filter(
                seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(EACCES), call, 1, &truncates));
        }
    }
    // These take their flags from memory, which a filter cannot read. Programs do without them.
    for (const int call : {SCMP_SYS(openat2), SCMP_SYS(io_uring_setup)}) {
        check_filter(seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(ENOSYS), call, 0));
    }
    enforce_filter(filter);
}

void forbid_ways_out() {
    const Filter filter = new_filter();
    for (const int call : {SCMP_SYS(sched_setaffinity), SCMP_SYS(keyctl), SCMP_SYS(add_key),
                           SCMP_SYS(request_key)}) {
        check_filter(seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(EPERM), call, 0));
    }
    enforce_filter(filter);
}

void forbid_user_namespaces() {
    const Filter filter = new_filter();
    const scmp_arg_cmp makes_one{0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER};
    for (const int call : {SCMP_SYS(unshare), SCMP_SYS(clone)}) {
        check_filter(
            seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(EPERM), call, 1, &makes_one));
    }
    // It takes its flags from memory, which a filter cannot read. Programs then use `clone`.
    check_filter(seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0));
    enforce_filter(filter);
}

void forbid_execve() {
    const Filter filter = new_filter();
    check_filter(seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(EPERM), SCMP_SYS(execve), 0));
    enforce_filter(filter);
}

}  // namespace pastor
