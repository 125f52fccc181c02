#pragma once

#include "head/state/actions.hpp"
#include "head/state/dispatch.hpp"
#include "head/state/leases.hpp"
#include "head/state/reports.hpp"
#include "head/state/submission.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {

/// The real ledger, router and store, with a hand-turned clock and machines that are only frames.
class DeskHead {
public:
    explicit DeskHead(const Config& config) {
        ledger.set_config(config);
        for (const auto& machine : config.machines) {
            hear(machine.name, frame::Hello{kProtocolVersion, "instance", {}, 0});
        }
    }

    void transaction(const std::function<void()>& work) {
        const Effects effects = ledger.transaction(now, [&] {
            work();
            dispatch(ledger);
        });
        for (const auto& [machine, frame] : effects.frames) {
            if (const auto* start = std::get_if<frame::Start>(&frame)) {
                starts.push_back(*start);
            }
        }
    }

    void hear(const std::string& machine, const MachineFrame& frame) {
        transaction([&] {
            on_frame(ledger, machine, frame);
            leases::on_frame(ledger, machine, frame);
        });
    }

    TaskId submit(const Request& request = {}) {
        TaskId id = 0;
        transaction([&] { id = actions::submit(ledger, {request, "the prompt", {}}); });
        return id;
    }

    void report(TaskId id, const RoundEvent& event) {
        const Task task = ledger.task(id);
        hear(task.host(), frame::Report{task.round.launch, task.round.seq + 1, event});
    }

    void end(TaskId id, Ending how = Ending::finished) {
        report(id, event::Started{});
        report(id, event::Ended{how});
    }

    std::string machine_of(TaskId id) { return ledger.task(id).machine.value_or(""); }

    Time now{std::chrono::hours(1)};
    Store store{":memory:"};
    Ledger ledger{store, now};
    std::vector<frame::Start> starts;
};

}  // namespace pastor::test
