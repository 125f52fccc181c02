#include "agents/enforcement/containment.hpp"

#include <fmt/core.h>

namespace pastor {

std::vector<Enforcement> containment_enforcement(const Setup& setup,
                                                 const std::optional<Walls>& walls) {
    const Containment& containment = setup.containment;
    const Sandbox& sandbox = containment.sandbox;
    std::vector<Enforcement> held;
    if (!containment.no_touch.empty()) {
        held.push_back({"no_touch", "read-only mounts", {}});
        if (!containment.enclosed()) {
            held.back().gap =
                "a process outside the task, or another link to the same file, is not held";
        }
    }
    if (!containment.enclosed()) {
        if (containment.level != Isolation::none) {
            held.push_back({"isolation " + name_of(containment.level), "a folder of its own",
                            "the task can still reach all that your user can"});
        }
        return held;
    }
    const std::string engine =
        containment.level == Isolation::container ? "a container" : "bubblewrap";
    const bool in_vm = containment.level == Isolation::vm;
    const bool has_login = adapter_for(setup.kind).traits.resumes && !setup.provider;
    if (in_vm) {
        held.push_back(
            {"isolation vm", "QEMU, with a disk that is thrown away and no shared folder", {}});
    }
    held.push_back({"files, processes and variables", engine, {}});
    if (has_login) {
        held.push_back({"the agent's login", "showing nothing else of its folder",
                        "the task can read and use that login"});
    }
    held.push_back({"network",
                    in_vm ? "a VM with no network card, and the head's proxy"
                          : engine + " and the keeper's proxy",
                    {}});
    if (has_login || !sandbox.network.empty()) {
        held.back().gap = "the proxy does not look into what is sent to a host that it permits";
    }
    held.push_back(
        {fmt::format("cpus = {}", sandbox.cpus), "CPU affinity, which the task cannot change", {}});
    const std::string limits =
        fmt::format("memory = {} and pids = {}", format_size(sandbox.memory), sandbox.pids);
    if (walls && walls->has_cgroup) {
        held.push_back({limits, "a cgroup and the keeper's watchdog", {}});
    } else {
        held.push_back(
            {limits,
             fmt::format(
                 "an rlimit and the keeper's watchdog{}",
                 walls ? ", since no cgroup is delegated" : ", or a cgroup if one is delegated"),
             "it looks ten times a second, and does not see the kernel's buffers, or a memory file "
             "that is passed through a socket or held by an untraceable process"});
    }
    if (sandbox.disk) {
        held.push_back({"disk = " + format_size(*sandbox.disk), "the keeper's watchdog",
                        "a task can write more in the time that it takes to measure its files"});
    }
    return held;
}

}  // namespace pastor
