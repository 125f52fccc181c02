#pragma once

#include "head/events/log.hpp"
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
    explicit DeskHead(const Config& config, const fs::path& database = ":memory:",
                      std::size_t most_in_memory = Ledger::kMostInMemory)
        : store(database), ledger(store, now, {}, most_in_memory) {
        ledger.set_config(config);
        record_events(ledger);
        for (const auto& machine : config.machines) {
            receive(machine.name, frame::Hello{kProtocolVersion, "instance", {}, 0});
        }
    }

    void transaction(const std::function<void()>& work) {
        const Effects effects = ledger.transaction(now, [&] {
            work();
            dispatch(ledger);
        });
        events.insert(events.end(), effects.events.begin(), effects.events.end());
        for (const auto& [machine, frame] : effects.frames) {
            if (const auto* start = std::get_if<frame::Start>(&frame)) {
                starts.push_back(*start);
            } else if (const auto* request = std::get_if<frame::WorkspaceRequest>(&frame)) {
                workspace_requests.push_back(*request);
            }
        }
    }

    void receive(const std::string& machine, const MachineFrame& frame) {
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

    /// For a task with a workspace of its own, in a repo that is trusted on `local`.
    Request in_worktree() {
        Request request;
        request.repo = "~/app";
        request.layer.isolation = Isolation::worktree;
        transaction([&] { ledger.set_trust("local", "~/app", true); });
        return request;
    }

    void report(TaskId id, const RoundEvent& event) {
        const Task task = ledger.task(id);
        receive(task.host(), frame::Report{task.round.launch, task.round.seq + 1, event});
    }

    void end(TaskId id, Ending how = Ending::finished) {
        report(id, event::Started{});
        report(id, event::Ended{how});
    }

    std::string machine_of(TaskId id) { return ledger.task(id).machine.value_or(""); }

    Time now{std::chrono::hours(1)};
    Store store;
    Ledger ledger;
    std::vector<frame::Start> starts;
    std::vector<frame::WorkspaceRequest> workspace_requests;
    /// The lines of events.jsonl.
    Strings events;
};

}  // namespace pastor::test
