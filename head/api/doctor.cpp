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

/// Sends each machine an `Examine`, and gathers the answers into a report.
class DoctorRun {
public:
    using Findings = std::vector<Check> (*)(const Machine&, const MachineState&);

    /// `findings` reads a machine's answer, and `if_late` stands in for one that does not come.
    DoctorRun(Findings findings, Check if_late)
        : findings_(findings), if_late_(std::move(if_late)) {}

    /// `known` is what the head has found for itself.
    void ask(Ledger& ledger, const Machine& machine, frame::Examine request,
             std::vector<Check> known = {}) {
        awaited_.push_back({machine, request.id, report.machines.size()});
        report.machines.push_back({machine.name, std::move(known)});
        ledger.send(machine.name, std::move(request));
    }

    /// Returns whether every machine has been heard or given up.
    bool gather(const Board& board, bool expired) {
        std::erase_if(awaited_, [&](const Awaited& one) {
            const auto found = answer_of(one, board.state_of(one.machine.name), expired);
            if (found) {
                std::vector<Check>& checks = report.machines[one.row].checks;
                checks.insert(checks.begin(), found->begin(), found->end());
            }
            return found.has_value();
        });
        return awaited_.empty();
    }

    DoctorReport report;

private:
    struct Awaited {
        Machine machine;
        std::string request;
        /// Its place in the report.
        std::size_t row;
    };

    std::optional<std::vector<Check>> answer_of(const Awaited& one, const MachineState& state,
                                                bool expired) const {
        if (state.examined && state.examined->id == one.request) {
            return findings_(one.machine, state);
        }
        if (state.channel != Channel::connected) {
            return std::vector{check_link(state)};
        }
        return expired ? std::optional(std::vector{if_late_}) : std::nullopt;
    }

    Findings findings_;
    Check if_late_;
    std::vector<Awaited> awaited_;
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
    DoctorRun run(findings_of, {"link", Result::problem, "its checks did not end in time",
                                "see whether its login shell or an agent's --version hangs"});
    run.report.head = checks_of_head(call);
    std::shared_ptr<const ForgeChecks> forges;
    if (!request.machine && !request.flock) {
        forges = std::make_shared<ForgeChecks>(call.jobs.services(),
                                               [&jobs = call.jobs] { jobs.tell_clients(); });
    }
    if (request.flock) {
        run.report.playbook =
            grade_flock(board, call.jobs.catalog(), board.config.flock(*request.flock));
    }
    for (const auto& name : chosen_machines(board.config, request.machine, request.flock)) {
        const Machine& machine = board.config.machine(name);
        if (machine.pool) {
            run.report.machines.push_back({name, checks_of_pool(board, machine)});
        } else {
            std::vector<Check> known;
            auto examine = examination_of(board, call.jobs.catalog(), machine, known);
            run.ask(call.ledger, machine, std::move(examine), std::move(known));
        }
    }
    call.timeout = kExamineTimeout;
    return [&board, run, forges](bool expired) mutable -> Next<Doctor> {
        if (!run.gather(board, expired) || (forges && !forges->is_done() && !expired)) {
            return std::nullopt;
        }
        for (Check& check : forges ? forges->checks() : std::vector<Check>{}) {
            run.report.head.push_back(std::move(check));
        }
        return run.report;
    };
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
    DoctorRun run(
        [](const Machine&, const MachineState& state) { return checks_in(state.examined.value()); },
        {request.agent, Result::problem, "it was not installed in time", "try again"});
    for (const auto& name : chosen_machines(board.config, request.machine, {})) {
        if (const Machine& machine = board.config.machine(name); !machine.pool) {
            run.ask(call.ledger, machine,
                    {.id = random_hex(16), .subjects = {}, .install = request.agent});
        } else if (request.machine) {
            throw Error("usage_error", "{} is a pool; put the agent in its machines' image", name);
        }
    }
    call.timeout = kInstallTimeout;
    return [&board, run](bool expired) mutable {
        return run.gather(board, expired) ? Next<MachineInstall>(run.report) : std::nullopt;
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
