#include "core/base/process.hpp"
#include "head/api/operation.hpp"
#include "head/doctor/checks.hpp"
#include "head/doctor/playbook.hpp"

namespace pastor::api {
namespace {

using Result = Check::Result;

constexpr Seconds kLinkPatience{600};
constexpr Seconds kExaminePatience{90};

Strings chosen_machines(const Call& call) {
    const Config& config = call.ledger.config();
    if (const auto name = call.optional<std::string>("machine")) {
        return {config.machine(*name).name};
    }
    Strings names = names_of(config.machines);
    if (const auto flock = call.optional<std::string>("flock")) {
        std::erase_if(names, [&members = config.flock(*flock).members](const std::string& name) {
            return !members.contains(name);
        });
    }
    return names;
}

std::vector<Check> checks_of_head(const Call& call) {
    std::vector<Check> checks;
    Problems problems = member(call.config.view(), "problems").get<Problems>();
    const Problems of_jobs = call.jobs.catalog().problems();
    problems.insert(problems.end(), of_jobs.begin(), of_jobs.end());
    for (const Problem& problem : problems) {
        checks.push_back(
            {"config", problem.severity == Severity::error ? Result::problem : Result::warning,
             fmt::format("{}:{}: {} {}", problem.file, problem.line, problem.key, problem.message),
             problem.fix});
    }
    if (problems.empty()) {
        checks.push_back({"config", Result::ok, text_at(call.config.view(), "folder")});
    }
    for (const auto& [name, provider] : call.ledger.config().providers) {
        const bool lacks_key = provider.key_env && variable(provider.key_env->c_str()).empty();
        checks.push_back(lacks_key
                             ? Check{"provider " + name, Result::problem,
                                     "the head has no " + *provider.key_env,
                                     "set it, and then run `pastor serve stop` and `pastor serve`"}
                             : Check{"provider " + name, Result::not_checked,
                                     "its key is first tried by a task"});
    }
    for (const auto& [name, hold] : call.ledger.board().accounts.holds) {
        checks.push_back(Check::from_failure(
            "account " + name, hold.cause == Hold::Cause::limit ? Result::warning : Result::problem,
            hold.why));
    }
    return checks;
}

/// Gathers the machines' answers.
struct DoctorRun {
    struct ExaminedMachine {
        Machine machine;
        /// Of the order that it has yet to answer.
        std::string awaited;
        std::vector<Check> checks;
    };

    std::optional<Json> operator()(bool expired) {
        for (ExaminedMachine& patient : patients) {
            const MachineState& state = board->state_of(patient.machine.name);
            std::vector<Check> found;
            if (patient.awaited.empty()) {
                continue;
            }
            if (state.examined && state.examined->id == patient.awaited) {
                found = findings_of(patient.machine, state);
            } else if (state.channel != Channel::connected) {
                found = {check_link(state)};
            } else if (expired) {
                found = {{"link", Result::problem, "its checks did not end in time",
                          "see whether its login shell or an agent's --version hangs"}};
            }
            patient.checks.insert(patient.checks.begin(), found.begin(), found.end());
            patient.awaited = found.empty() ? patient.awaited : "";
        }
        if (std::any_of(patients.begin(), patients.end(),
                        [](const ExaminedMachine& one) { return !one.awaited.empty(); })) {
            return std::nullopt;
        }
        for (const ExaminedMachine& patient : patients) {
            report["machines"].push_back(
                {{"name", patient.machine.name}, {"checks", patient.checks}});
        }
        return Json{{"ok", report}};
    }

    const Board* board;
    Json report;
    std::vector<ExaminedMachine> patients = {};
};

}  // namespace

/// Answers once each machine is connected or has failed afresh, and tells of installations.
Json machine_await(Call& call) {
    std::map<std::string, int> failures;
    for (const auto& name : call.wanted_machines = chosen_machines(call)) {
        if (call.ledger.config().machine(name).address.kind != Address::Kind::pull) {
            failures[name] = call.ledger.board().state_of(name).failures;
        }
    }
    call.timeout = kLinkPatience;
    call.feed = [&board = call.ledger.board(), failures,
                 told = Json::object()](bool expired) mutable -> std::optional<Json> {
        Json installing = Json::object();
        bool awaited = false;
        for (const auto& [name, before] : failures) {
            const MachineState& state = board.state_of(name);
            awaited = awaited || (state.channel != Channel::connected && state.failures == before);
            if (state.installing) {
                installing[name] = *state.installing;
            }
        }
        if (std::exchange(told, installing) != installing && !installing.empty()) {
            return Json{{"installing", installing}};
        }
        return awaited && !expired ? std::nullopt : std::optional(Json{{"ok", nullptr}});
    };
    return {};
}

Json doctor(Call& call) {
    const Board& board = call.ledger.board();
    DoctorRun round{&board, {{"head", checks_of_head(call)}, {"machines", Json::array()}}};
    if (const auto flock = call.optional<std::string>("flock")) {
        round.report["playbook"] =
            grade_flock(board, call.jobs.catalog(), board.config.flock(*flock));
    }
    for (const auto& name : chosen_machines(call)) {
        if (const Machine& machine = board.config.machine(name); machine.pool) {
            round.patients.push_back({machine, "", checks_of_pool(board, machine)});
            continue;
        }
        std::vector<Check> checks;
        frame::Examine order =
            examination_of(board, call.jobs.catalog(), board.config.machine(name), checks);
        round.patients.push_back({board.config.machine(name), order.id, std::move(checks)});
        call.ledger.send(name, std::move(order));
    }
    call.timeout = kExaminePatience;
    call.feed = std::move(round);
    return {};
}

Operations doctor_operations() {
    return {
        {"machine.await", machine_await, Effect::changes},
        {"doctor", doctor, Effect::changes},
    };
}

}  // namespace pastor::api
