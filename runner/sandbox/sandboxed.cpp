#include "runner/sandbox/sandboxed.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/ancestry.hpp"
#include "core/base/error.hpp"
#include "core/base/sockets.hpp"
#include "runner/round/system_fixes.hpp"
#include "runner/sandbox/loopback.hpp"
#include "runner/sandbox/procfs.hpp"
#include "runner/workspace/git.hpp"

namespace pastor {
namespace {

constexpr std::chrono::milliseconds kStartTimeout = std::chrono::minutes(5);

/// Before Linux 5.14, the rlimit also counts the user's threads outside the sandbox.
int threads_counted_besides() {
    if (!SystemFacts::of_this_machine().is_older_than("5.14")) {
        return 0;
    }
    const std::string load = read_file("/proc/loadavg", 100).value_or("/0");
    return 2 * std::stoi(load.substr(load.find('/') + 1));
}

}  // namespace

Sandboxed::Sandboxed(const Plan& plan, const Launch& agent, std::optional<Engine> engine,
                     const WorkspaceRecord& workspace, DiskWatch::Uppers uppers)
    : plan_(plan),
      launch_(agent),
      engine_(engine),
      identity_(workspace.identity),
      bubblewrap_(engine ? Bubblewrap{} : Bubblewrap::on_path_of(agent.login)),
      box_(plan_box(plan, agent, workspace)),
      uppers_(std::move(uppers)),
      stage_listener_(listen_at(RoundFolder{agent.context.folder}.stage_socket())) {}

/// Well above the limit, so that the watchdog sees it passed and can name it.
int Sandboxed::most_processes() const {
    return 2 * plan_.containment.sandbox.pids + box_.allowance.threads + 64;
}

InsideSandbox Sandboxed::inside() const {
    // Docker has no user namespace, so the rlimit would count all of the user's processes.
    return {launch_.context.workdir,
            plan_.task,
            plan_.containment.sandbox.cpus,
            engine_ == Engine::docker ? 0 : most_processes() + threads_counted_besides(),
            git_config_text(identity_),
            plan_.api.has_value(),
            !bubblewrap_.disables_user_namespaces};
}

std::optional<std::string> Sandboxed::blind_to_commands() const {
    if (engine_ == Engine::docker &&
        trim(read_file("/proc/sys/kernel/yama/ptrace_scope", 100).value_or("0")) != "0") {
        return "kernel.yama.ptrace_scope hides the commands in Docker's containers from the "
               "keeper; use Podman";
    }
    return std::nullopt;
}

Launch Sandboxed::wrap(const Strings& stage) const {
    Launch outer = launch_;
    outer.wrapper.clear();
    outer.context.workdir = "/";
    outer.context.environment = launch_.login;
    outer.context.environment[kRoundVariable] = launch_.context.folder.parent_path();
    if (engine_) {
        outer.argv = container_command(box_, stage, plan_.containment.sandbox, *engine_, name());
        if (plan_.interactive) {
            outer.argv.insert(std::find(outer.argv.begin(), outer.argv.end(), "--interactive"),
                              {"--tty", "--detach-keys=ctrl-]"});
        }
    } else {
        // Its init inherits this, and the task's own comes by way of the stage's socket.
        outer.context.environment = {{"PATH", variable(launch_.login, "PATH")}};
        outer.argv = bubblewrap_command(box_, stage, bubblewrap_);
    }
    return outer;
}

Fd Sandboxed::await_stage(pid_t engine) {
    const Fd exit(static_cast<int>(::syscall(SYS_pidfd_open, engine, 0)));
    std::array<pollfd, 2> watched{{{stage_listener_.get(), POLLIN, 0}, {exit.get(), POLLIN, 0}}};
    while (::poll(watched.data(), watched.size(), static_cast<int>(kStartTimeout.count())) < 0 &&
           errno == EINTR) {
    }
    Fd stage(watched[0].revents != 0 ? ::accept(stage_listener_.get(), nullptr, nullptr) : -1);
    stage_listener_ = Fd();
    proxy_listener_ = stage ? receive_packet(stage.get()).descriptor : Fd();
    if (!proxy_listener_) {
        throw Error("lacking", "{}", why_not_started(engine_, launch_.login));
    }
    namespaces_.emplace(receive_packet(stage.get()).descriptor);
    gateway_listener_ = plan_.api ? receive_packet(stage.get()).descriptor : Fd();
    init_ = peer_of(stage.get()).pid;
    const auto family = family_of(init_);
    if (family.size() != 2) {
        throw Error(
            "lacking",
            "the keeper cannot see the processes of the sandbox, so it cannot hold its limits");
    }
    agent_ = family[1];
    cgroup_ =
        Cgroup::make(Cgroup::own_parent(), name(),
                     plan_.containment.sandbox.memory + box_.allowance.memory, most_processes());
    if (cgroup_ && !cgroup_->adopt(agent_)) {
        cgroup_.reset();
    }
    return stage;
}

void Sandboxed::serve(Loop& loop, SessionHost& host, Session& session, Watchdog::Handlers handlers,
                      Proxy::ToGateway to_gateway) {
    proxy_.emplace(loop, std::move(proxy_listener_), namespaces_.value(), plan_,
                   RoundFolder{launch_.context.folder.parent_path()}.claims(), box_.own_hosts, host,
                   session, std::move(to_gateway), launch_.login);
    if (const auto limit = plan_.containment.sandbox.disk; limit && !plan_.only_looks()) {
        disk_watch_.emplace(loop, box_, uppers_, init_, *limit, handlers.exceeded);
    }
    watchdog_.emplace(loop, MemoryMeter(agent_, box_, namespaces_.value()), init_, agent_, box_,
                      plan_.containment.sandbox, std::move(handlers));
}

Fd Sandboxed::connect(int port) const {
    return namespaces_ ? connect_inside(*namespaces_, {"localhost", port}) : Fd();
}

std::optional<event::Ended> Sandboxed::tear_down() {
    watchdog_.reset();
    const bool ran_out = cgroup_ && cgroup_->ran_out_of_memory();
    cgroup_.reset();
    if (engine_) {
        remove_container(*engine_, name(), launch_.login);  // If it was killed first.
    }
    const auto over_disk = disk_watch_ ? disk_watch_->finish() : std::nullopt;
    return ran_out ? std::optional(out_of_memory(plan_.containment.sandbox)) : over_disk;
}

}  // namespace pastor
