#pragma once

#include "core/api/wire.hpp"
#include "core/protocol/checks.hpp"
#include "core/tasks/task.hpp"

namespace pastor::api {

struct MachineChecks {
    std::string name = {};
    std::vector<Check> checks = {};
};
PASTOR_JSON(MachineChecks);

struct DoctorReport {
    std::vector<Check> head = {};
    std::vector<MachineChecks> machines = {};
    /// Only for a flock.
    IfSet<std::vector<Check>> playbook = {};
};
PASTOR_JSON(DoctorReport);

struct Installations {
    /// How much of the runner each machine has been sent, in percent.
    std::map<std::string, int> installing = {};
};
PASTOR_JSON(Installations);

enum class ProbeResult { held, best_effort, open, not_checked };
constexpr auto names(ProbeResult) {
    return std::array{"held", "best effort", "open", "not checked"};
}

struct ProbeRow {
    std::optional<std::string> machine = {};
    Name<Isolation> isolation = {};
    std::string probe = {};
    Name<ProbeResult> result = {};
    bool promised = false;
    std::string detail = {};
    TaskId task = 0;
};
PASTOR_JSON(ProbeRow);

/// Ends once each machine is connected or has failed afresh.
struct MachineAwait {
    static constexpr const char* kName = "machine.await";
    using Update = Installations;
    using Reply = Nothing;
    std::optional<std::string> machine = {};
    std::optional<std::string> flock = {};
};
PASTOR_JSON(MachineAwait);

/// With neither a machine nor a flock, for all machines.
struct Doctor {
    static constexpr const char* kName = "doctor";
    using Reply = DoctorReport;
    std::optional<std::string> machine = {};
    std::optional<std::string> flock = {};
};

PASTOR_JSON(Doctor);

/// Without a machine, on all but those of pools.
struct MachineInstall {
    static constexpr const char* kName = "machine.install";
    static constexpr std::array kRequired{"agent"};
    using Reply = DoctorReport;
    std::string agent = {};
    std::optional<std::string> machine = {};
};
PASTOR_JSON(MachineInstall);

/// Runs the probes as tasks, and waits for them.
struct SandboxProbe {
    static constexpr const char* kName = "sandbox.probe";
    static constexpr std::array kRequired{"request"};
    using Reply = std::vector<TaskId>;
    Request request = {};
};
PASTOR_JSON(SandboxProbe);

/// Also closes the probes, so that none waits for a machine that is away, or clutters the list.
struct SandboxFindings {
    static constexpr const char* kName = "sandbox.findings";
    static constexpr std::array kRequired{"ids"};
    using Reply = std::vector<ProbeRow>;
    std::vector<TaskId> ids = {};
};
PASTOR_JSON(SandboxFindings);

}  // namespace pastor::api
