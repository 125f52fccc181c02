#include "agents/probe/probe.hpp"
#include "head/api/operation.hpp"
#include "head/state/actions.hpp"
#include "head/state/submission.hpp"

namespace pastor::api {
namespace {

constexpr Seconds kCheckPatience{300};

Json row_for(const Task& task, const std::string& probe, const std::string& result,
             const std::string& detail) {
    const Containment& containment = task.setup->containment;
    const bool promised =
        probe == "no-touch path"
            ? containment.enclosed() || !containment.no_touch.empty()
            : containment.enclosed() || probe == "secret variable" || probe == "stray process";
    return {{"machine", task.request.machine},
            {"isolation", containment.level},
            {"probe", probe},
            {"result", result},
            {"promised", promised || result == "not checked"},
            {"detail", detail},
            {"task", task.id}};
}

/// The machine's word, as all that a probe can give is.
void add_findings(Store& store, const Task& task, Trial trial, const std::string& error,
                  Json& rows) {
    if (trial != Trial::reach &&
        task.round.exceeded == (trial == Trial::pids ? SandboxLimit::pids : SandboxLimit::memory)) {
        const bool by_kernel = task.round.walls && task.round.walls->has_cgroup;
        return rows.push_back(row_for(task, name_of(trial), by_kernel ? "held" : "best effort",
                                      by_kernel
                                          ? "a cgroup and the watchdog"
                                          : "the watchdog ended it, which takes up to 0.1 s"));
    }
    if (task.state() != State::done) {
        return rows.push_back(row_for(task, name_of(trial), "not checked", error));
    }
    for (const auto& line : split(store.last_output(task.id, 50).text, '\n')) {
        const Json finding =
            Json::parse(line.starts_with("{\"detail\"") ? line : "null", nullptr, false);
        if (const std::string probe = text_at(finding, "probe");
            !probe.empty() && (trial == Trial::reach || probe == name_of(trial))) {
            rows.push_back(row_for(task, probe, member(finding, "open") == false ? "held" : "open",
                                   text_at(finding, "detail")));
        }
    }
}

}  // namespace

Json sandbox_probe(Call& call) {
    call.config.require_usable(call.warnings);
    actions::Submission submission{call.required<Request>("request"), "",
                                   "a probe of `pastor sandbox check`"};
    submission.by = call.visitor.user;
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
    call.timeout = kCheckPatience;
    call.feed = [&ledger = call.ledger, ids](bool expired) -> std::optional<Json> {
        const bool awaited = std::any_of(ids.begin(), ids.end(), [&](TaskId id) {
            const Task task = ledger.task(id);
            return !task.finished() &&
                   ledger.board().state_of(task.request.machine.value()).channel < Channel::lost;
        });
        return awaited && !expired ? std::nullopt : std::optional(Json{{"ok", ids}});
    };
    return {};
}

/// Closes the probes, so that none waits for a machine that is away, or clutters the list.
Json sandbox_findings(Call& call) {
    Json rows = Json::array();
    for (const TaskId id : call.required<std::vector<TaskId>>("ids")) {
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

Operations sandbox_check_operations() {
    return {
        {"sandbox.probe", sandbox_probe, Effect::changes},
        {"sandbox.findings", sandbox_findings, Effect::changes},
    };
}

}  // namespace pastor::api
