#pragma once

#include "runner/sandbox/cgroup.hpp"
#include "runner/sandbox/disk_watch.hpp"
#include "runner/sandbox/engines.hpp"
#include "runner/sandbox/proxy.hpp"
#include "runner/sandbox/watchdog.hpp"
#include "runner/walls/layout.hpp"

namespace pastor {

/// The keeper's side of one sandbox or container.
class Sandboxed {
public:
    /// `engine` is nothing for bubblewrap.
    Sandboxed(const Plan& plan, const Launch& agent, std::optional<Engine> engine,
              const WorkspaceRecord& workspace, DiskWatch::Uppers uppers);

    const Box& box() const { return box_; }
    InsideSandbox inside() const;

    /// Why the keeper could not read the commands of a process in there.
    std::optional<std::string> blind_to_commands() const;

    /// What to start so that the runner's `stage` runs inside.
    Launch wrap(const Strings& stage) const;

    /// Waits for the stage to call from inside, and returns the line to it. `engine` is the process
    /// that `wrap` was started as.
    Fd await_stage(pid_t engine);

    pid_t agent() const { return agent_; }
    bool has_cgroup() const { return cgroup_ != nullptr; }

    /// Opens the proxy and sets the watchdog.
    void serve(Loop& loop, SessionHost& host, Session& session, Watchdog::Handlers handlers,
               Proxy::ToGateway to_gateway);
    /// Empty if nothing listens on that port of its loopback.
    Fd connect(int port) const;

    Fd take_gateway_listener() { return std::move(gateway_listener_); }

    /// Once its processes are gone. Returns a limit that it has passed, unseen by the watchdog.
    std::optional<event::Ended> tear_down();

private:
    std::string name() const { return "pastor-" + plan_.launch; }
    int most_processes() const;

    const Plan& plan_;
    const Launch& launch_;
    std::optional<Engine> engine_;
    StringMap identity_;
    Bubblewrap bubblewrap_;
    Box box_;
    DiskWatch::Uppers uppers_;
    Fd stage_listener_;
    Fd proxy_listener_;
    Fd gateway_listener_;
    pid_t init_ = 0;
    pid_t agent_ = 0;
    std::unique_ptr<Cgroup> cgroup_;
    std::optional<Namespaces> namespaces_;
    std::optional<Proxy> proxy_;
    std::optional<DiskWatch> disk_watch_;
    std::optional<Watchdog> watchdog_;
};

}  // namespace pastor
