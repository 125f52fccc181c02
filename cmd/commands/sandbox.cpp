#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/task/setting_flags.hpp"
#include "core/api/doctor.hpp"

namespace pastor::cli {
namespace {

void check_sandbox(const Invocation& call) {
    api::SandboxProbe probe;
    probe.request.flock = call.value("--flock");
    probe.request.machine = call.value("--machine");
    probe.request.layer = layer_of(call);
    const auto rows = call.head.call(api::SandboxFindings{call.head.call(probe)});
    Table table{"MACHINE", "ISOLATION", "PROBE", "RESULT", "PROMISED", "DETAIL"};
    int broken = 0;
    for (const api::ProbeRow& row : rows) {
        table.add({row.machine, row.isolation, row.probe, row.result, row.promised, row.detail});
        if (row.promised &&
            (row.result == api::ProbeResult::open || row.result == api::ProbeResult::not_checked)) {
            ++broken;
        }
    }
    if (call.json()) {
        print_json(rows);
    } else {
        table.print();
    }
    if (broken > 0) {
        throw Error("sandbox_open", "{} of {} probes found a promise open, or could not check it",
                    broken, rows.size());
    }
}

}  // namespace

Command sandbox_command() {
    constexpr std::string_view kExample = "pastor sandbox check --flock sandbox";
    return {"sandbox",
            "Try what contains a flock's tasks",
            kExample,
            {},
            {},
            {{"check",
              "Run probes on each machine of a flock, and exit 1 if something promised is open",
              kExample,
              {{"--flock NAME", "The flock; else the default one"},
               {"--machine NAME", "Only this machine"},
               {"--isolation LEVEL", "Try a stronger level than the flock's"},
               kJson},
              check_sandbox}}};
}

}  // namespace pastor::cli
