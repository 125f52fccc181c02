#include "agents/probe/probe.hpp"
#include "core/api/doctor.hpp"
#include "head/api/operation.hpp"
#include "head/state/actions.hpp"
#include "head/state/submission.hpp"

namespace pastor::api {
namespace {

constexpr Seconds kProbeTimeout{300};

ProbeRow row_for(const Task& task, const std::string& probe, ProbeResult result,
                 const std::string& detail) {
    const Containment& containment = task.setup->containment;
    const bool promised =
        probe == "no-touch path"
            ? containment.enclosed() || !containment.no_touch.empty()
            : containment.enclosed() || probe == "secret variable" || probe == "stray process";
    return {.machine = task.request->machine,
            .isolation = containment.level,
            .probe = probe,
            .result = result,
            .promised = promised || result == ProbeResult::not_checked,
            .detail = detail,
            .task = task.id};
}

/// The machine's word, as all that a probe can give is.
void add_findings(Store& store, const Task& task, Trial trial, const std::string& error,
                  std::vector<ProbeRow>& rows) {
    if (trial != Trial::reach &&
        task.round.exceeded == (trial == Trial::pids ? SandboxLimit::pids : SandboxLimit::memory)) {
        const bool by_kernel = task.round.walls && task.round.walls->has_cgroup;
        return rows.push_back(
            row_for(task, name_of(trial), by_kernel ? ProbeResult::held : ProbeResult::best_effort,
                    by_kernel ? "a cgroup and the watchdog"
                              : "the watchdog ended it, which takes up to 0.1 s"));
    }
    if (task.state() != State::done) {
        return rows.push_back(row_for(task, name_of(trial), ProbeResult::not_checked, error));
    }
    for (const auto& line : split(store.last_output(task.id, 50).text, '\n')) {
        const Json finding =
            Json::parse(line.starts_with("{\"detail\"") ? line : "null", nullptr, false);
        if (const std::string probe = text_at(finding, "probe");
            !probe.empty() && (trial == Trial::reach || probe == name_of(trial))) {
            rows.push_back(
                row_for(task, probe,
                        member(finding, "open") == false ? ProbeResult::held : ProbeResult::open,
                        text_at(finding, "detail")));
        }
    }
}

LongAnswer<SandboxProbe> sandbox_probe(Call& call, const SandboxProbe& probe) {
    call.config.require_usable(call.warnings);
    actions::Submission submission{probe.request, "", "a probe of `pastor sandbox check`"};
    submission.by = call.client.user;
    Layer& layer = submission.request.layer;
    layer.agent = kProbeKind;
    layer.timeout = Seconds(60);
    layer.sandbox.memory = kProbeMemory;
    layer.sandbox.pids = kProbePids;
    const Task sample = actions::draft(call.ledger.board(), {submission.request, "-", {}});
    submission.request.flock = sample.flock;

    std::vector<TaskId> ids;
    for (const auto& machine : matching_machines(call.ledger.board(), sample)) {
        submission.request.machine = machine;
        for (const char* trial : names(Trial{})) {
            submission.prompt = trial;
            ids.push_back(actions::submit(call.ledger, submission));
        }
        call.wanted_machines.push_back(machine);
    }
    if (ids.empty()) {
        throw Error("unknown_machine", "flock {} has no machine to check", sample.flock);
    }
    call.timeout = kProbeTimeout;
    return [&ledger = call.ledger, ids](bool expired) -> Next<SandboxProbe> {
        const bool awaited = std::any_of(ids.begin(), ids.end(), [&](TaskId id) {
            const Task task = ledger.task(id);
            return !task.finished() &&
                   ledger.board().state_of(task.request->machine.value()).channel < Channel::lost;
        });
        if (awaited && !expired) {
            return std::nullopt;
        }
        return ids;
    };
}

SandboxFindings::Reply sandbox_findings(Call& call, const SandboxFindings& request) {
    std::vector<ProbeRow> rows;
    for (const TaskId id : request.ids) {
        const Task task = call.ledger.task(id);
        const auto trial = from_name<Trial>(call.ledger.store().prompt(id, 1, 20));
        if (task.setup->kind == kProbeKind && trial) {
            const auto why = task.state() == State::queued
                                 ? reason_of(route_one(call.ledger.board(), task))
                                 : task.error();
            add_findings(call.ledger.store(), task, *trial,
                         why.value_or("it did not finish in time"), rows);
            actions::close(call.ledger, id);
        }
    }
    return rows;
}

}  // namespace

Operations sandbox_check_operations() {
    return {
        operation(sandbox_probe, Effect::changes),
        operation(sandbox_findings, Effect::changes),
    };
}

}  // namespace pastor::api
