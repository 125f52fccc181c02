#include "runner/sandbox/inside.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/base/error.hpp"
#include "core/base/sockets.hpp"
#include "runner/round/linux.hpp"
#include "runner/sandbox/box.hpp"
#include "runner/sandbox/namespaces.hpp"
#include "runner/walls/seccomp.hpp"

namespace pastor {
namespace {

[[noreturn]] void be_init(pid_t agent, const Fd& keeper, const Fd& requests,
                          const sigset_t& child_signals) {
    // It is outside the guard, so the task must not be able to take it over.
    forbid_tracing();
    const Fd exits(::signalfd(-1, &child_signals, SFD_NONBLOCK));
    std::array<pollfd, 3> watched{
        {{keeper.get(), POLLRDHUP, 0}, {exits.get(), POLLIN, 0}, {requests.get(), POLLIN, 0}}};
    while (::poll(watched.data(), watched.size(), -1) < 0 || watched[0].revents == 0) {
        if (watched[2].revents != 0 && !Namespaces::answer(requests)) {
            watched[2].fd = -1;
        }
        read_some(exits.get(), sizeof(signalfd_siginfo));
        int status = 0;
        for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
            if (child == agent) {
                ::_exit(exit_code_of(status));
            }
        }
    }
    ::_exit(1);
}

/// Tasks take different cores by their ids, so that two do not crowd onto the first.
void keep_to_cores(int count, std::int64_t task) {
    cpu_set_t all;
    ::sched_getaffinity(0, sizeof all, &all);
    std::vector<int> cores;
    for (int core = 0; core < CPU_SETSIZE; ++core) {
        if (CPU_ISSET(core, &all)) {
            cores.push_back(core);
        }
    }
    cpu_set_t own;
    CPU_ZERO(&own);
    for (int taken = 0; taken < std::min(count, static_cast<int>(cores.size())); ++taken) {
        CPU_SET(cores[(task * count + taken) % cores.size()], &own);
    }
    if (::sched_setaffinity(0, sizeof own, &own) != 0) {
        throw system_failure("limit the sandbox's cores");
    }
}

}  // namespace

Fd set_up_inside(const RoundFolder& folder, const InsideSandbox& inside) {
    Fd keeper = connect_to(folder.stage_socket());
    sigset_t child_signals;
    sigemptyset(&child_signals);
    sigaddset(&child_signals, SIGCHLD);
    ::sigprocmask(SIG_BLOCK, &child_signals, nullptr);
    auto [requests, to_init] = make_socket_pair();
    const pid_t agent = keeper ? ::fork() : -1;
    if (agent < 0) {
        throw system_failure("start inside the sandbox");
    }
    if (agent > 0) {
        to_init = Fd();
        be_init(agent, keeper, requests, child_signals);
    }
    ::sigprocmask(SIG_UNBLOCK, &child_signals, nullptr);

    // Only here, in the sandbox's own user namespace, does this count the sandbox alone.
    const rlimit processes{static_cast<rlim_t>(inside.most_processes),
                           static_cast<rlim_t>(inside.most_processes)};
    if (inside.most_processes > 0) {
        ::setrlimit(RLIMIT_NPROC, &processes);
    }
    keep_to_cores(inside.cpus, inside.task);
    forbid_ways_out();
    if (inside.forbids_user_namespaces) {
        forbid_user_namespaces();
    }
    // From inside, where a link that an earlier task left in a named home leads nowhere else.
    if (const fs::path config = fs::path(kBoxHome) / ".gitconfig";
        !inside.git_config.empty() && !fs::exists(fs::symlink_status(config))) {
        write_file(config, inside.git_config);
    }
    fs::current_path(inside.workdir);
    send_packet(keeper.get(), {"!", listen_on_loopback(kProxyPort)});
    send_packet(keeper.get(), {"!", std::move(to_init)});
    if (inside.has_gateway) {
        send_packet(keeper.get(), {"!", listen_on_loopback(kGatewayPort)});
    }
    return keeper;
}

}  // namespace pastor
