#include "core/api/doctor.hpp"

#include "agents/adapter.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"
#include "head/api/operation.hpp"
#include "head/doctor/checks.hpp"
#include "head/doctor/forges.hpp"
#include "head/doctor/playbook.hpp"

namespace pastor::api {
namespace {

using Result = Check::Result;

constexpr Seconds kAwaitTimeout{600};

constexpr Seconds kExamineTimeout{90};
constexpr Seconds kInstallTimeout = std::chrono::minutes(15);

Strings chosen_machines(const Config& config, const std::optional<std::string>& machine,
                        const std::optional<std::string>& flock) {
    if (machine) {
        return {config.machine(*machine).name};
    }
    Strings names = names_of(config.machines);
    if (flock) {
        std::erase_if(names, [&members = config.flock(*flock).members](const std::string& name) {
            return !members.contains(name);
        });
    }
    return names;
}

std::vector<Check> checks_of_head(const Call& call) {
    std::vector<Check> checks;
    const ConfigReport config = call.config.report();
    Problems problems = config.problems;
    const Problems of_jobs = call.jobs.catalog().problems();
    problems.insert(problems.end(), of_jobs.begin(), of_jobs.end());
    for (const Problem& problem : problems) {
        checks.push_back(
            {"config", problem.severity == Severity::error ? Result::problem : Result::warning,
             fmt::format("{}:{}: {} {}", problem.file, problem.line, problem.key, problem.message),
             problem.fix});
    }
    if (problems.empty()) {
        checks.push_back({"config", Result::ok, config.folder});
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

/// What a machine has to say to the order with this id; nothing while that is still to come.
std::vector<Check> answer_of(const Machine& machine, const MachineState& state,
                             const std::string& order, bool expired) {
    if (state.examined && state.examined->id == order) {
        return findings_of(machine, state);
    }
    if (state.channel != Channel::connected) {
        return {check_link(state)};
    }
    if (expired) {
        return {{"link", Result::problem, "its checks did not end in time",
                 "see whether its login shell or an agent's --version hangs"}};
    }
    return {};
}

/// Gathers the machines' answers.
struct DoctorRun {
    struct Awaited {
        Machine machine;
        std::string order;
        /// Its place in the report.
        std::size_t row;
    };

    Next<Doctor> operator()(bool expired) {
        std::erase_if(awaited, [&](const Awaited& one) {
            const auto found =
                answer_of(one.machine, board->state_of(one.machine.name), one.order, expired);
            std::vector<Check>& checks = report.machines[one.row].checks;
            checks.insert(checks.begin(), found.begin(), found.end());
            return !found.empty();
        });
        if (!awaited.empty() || (forges && !forges->is_done() && !expired)) {
            return std::nullopt;
        }
        for (Check& check : forges ? forges->checks() : std::vector<Check>{}) {
            report.head.push_back(std::move(check));
        }
        return report;
    }

    const Board* board;
    DoctorReport report;
    std::vector<Awaited> awaited = {};
    std::shared_ptr<const ForgeChecks> forges = {};
};

LongAnswer<MachineAwait> machine_await(Call& call, const MachineAwait& request) {
    const Board& board = call.ledger.board();
    call.wanted_machines = chosen_machines(board.config, request.machine, request.flock);
    std::map<std::string, int> failures;
    for (const auto& name : call.wanted_machines) {
        if (board.config.machine(name).address.kind != Address::Kind::pull) {
            failures[name] = board.state_of(name).failures;
        }
    }
    call.timeout = kAwaitTimeout;
    return [&board, failures,
            told = std::map<std::string, int>()](bool expired) mutable -> Next<MachineAwait> {
        std::map<std::string, int> installing;
        bool awaited = false;
        for (const auto& [name, before] : failures) {
            const MachineState& state = board.state_of(name);
            awaited = awaited || (state.channel != Channel::connected && state.failures == before);
            if (state.installing) {
                installing[name] = *state.installing;
            }
        }
        if (std::exchange(told, installing) != installing && !installing.empty()) {
            return Installations{installing};
        }
        if (awaited && !expired) {
            return std::nullopt;
        }
        return Nothing{};
    };
}

LongAnswer<Doctor> doctor(Call& call, const Doctor& request) {
    const Board& board = call.ledger.board();
    DoctorRun run{&board, {checks_of_head(call)}};
    if (!request.machine && !request.flock) {
        run.forges = std::make_shared<ForgeChecks>(call.jobs.services(),
                                                   [&jobs = call.jobs] { jobs.tell_clients(); });
    }
    if (request.flock) {
        run.report.playbook =
            grade_flock(board, call.jobs.catalog(), board.config.flock(*request.flock));
    }
    for (const auto& name : chosen_machines(board.config, request.machine, request.flock)) {
        const Machine& machine = board.config.machine(name);
        std::vector<Check> checks;
        if (machine.pool) {
            checks = checks_of_pool(board, machine);
        } else {
            auto order = examination_of(board, call.jobs.catalog(), machine, checks);
            run.awaited.push_back({machine, order.id, run.report.machines.size()});
            call.ledger.send(name, std::move(order));
        }
        run.report.machines.push_back({name, std::move(checks)});
    }
    call.timeout = kExamineTimeout;
    return run;
}

void require_on_npm(const std::string& agent) {
    Strings kinds = agent_kinds();
    std::erase_if(
        kinds, [](const std::string& kind) { return adapter_for(kind).traits.package == nullptr; });
    if (!contains(kinds, agent)) {
        throw Error("usage_error", "\"{}\" is not an agent that comes from npm; those are {}",
                    clip(agent, 80), join(kinds, ", "));
    }
}

LongAnswer<MachineInstall> machine_install(Call& call, const MachineInstall& request) {
    require_on_npm(request.agent);
    const Board& board = call.ledger.board();
    const frame::Examine order{.id = random_hex(16), .subjects = {}, .install = request.agent};
    DoctorReport report;
    for (const auto& name : chosen_machines(board.config, request.machine, {})) {
        if (!board.config.machine(name).pool) {
            report.machines.push_back({name});
            call.ledger.send(name, order);
        } else if (request.machine) {
            throw Error("usage_error", "{} is a pool; put the agent in its machines' image", name);
        }
    }
    call.timeout = kInstallTimeout;
    return [&board, report, order](bool expired) mutable -> Next<MachineInstall> {
        bool is_awaited = false;
        for (auto& [name, checks] : report.machines) {
            const MachineState& state = board.state_of(name);
            if (!checks.empty()) {
                continue;
            }
            if (state.examined && state.examined->id == order.id) {
                checks = checks_in(*state.examined);
            } else if (state.channel != Channel::connected) {
                checks = {check_link(state)};
            } else if (expired) {
                checks = {
                    {*order.install, Result::problem, "it was not installed in time", "try again"}};
            }
            is_awaited = is_awaited || (checks.empty() && !expired);
        }
        return is_awaited ? Next<MachineInstall>(std::nullopt) : report;
    };
}

}  // namespace

Operations doctor_operations() {
    return {
        operation(machine_await, Effect::changes),
        operation(doctor, Effect::changes),
        operation(machine_install, Effect::changes),
    };
}

}  // namespace pastor::api
