#include "runner/link/checkup.hpp"

#include <elf.h>
#include <fcntl.h>

#include <future>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"
#include "runner/keeper/keeper_process.hpp"
#include "runner/link/agent_install.hpp"
#include "runner/link/repo_orders.hpp"
#include "runner/round/agent_version.hpp"
#include "runner/round/journal.hpp"
#include "runner/round/launch.hpp"
#include "runner/round/linux.hpp"
#include "runner/round/login.hpp"
#include "runner/workspace/file_tree.hpp"
#include "runner/workspace/removal.hpp"

namespace pastor {
namespace {

using Result = Check::Result;

std::optional<std::string> output_of(Strings argv) {
    const auto program = find_program(argv[0], variable("PATH"));
    const Captured run = program ? capture({std::move(argv)}, Seconds(10)) : Captured{};
    return run.succeeded ? std::optional<std::string>(first_line(run.output)) : std::nullopt;
}

Check check_git() {
    const auto version = output_of({"git", "--version"});
    return version ? Check{"git", Result::ok, replace_all(*version, "git version ", "")}
                   : Check{"git", Result::problem, "it is not on the login PATH", "install git"};
}

/// Of what goes without saying, only what is wrong.
std::vector<Check> flaws_of_system(bool on_head_machine) {
    std::vector<Check> flaws;
    if (const auto failure = read_login(current_environment(), on_head_machine).failure) {
        flaws.push_back({"login", Result::warning, "its environment could not be read: " + *failure,
                         kFixForLogin});
    }
    if (const std::string header = read_some(open_file("/bin/sh", O_RDONLY).get(), EI_NIDENT);
        header.starts_with(ELFMAG) && header.at(EI_CLASS) == ELFCLASS32) {
        flaws.push_back(
            {"system", Result::problem,
             "its programs are 32-bit on a 64-bit kernel, and the guard cannot follow them",
             "install a 64-bit system, such as Raspberry Pi OS (64-bit)"});
    }
    if (!find_program("bash", variable("PATH"))) {
        flaws.push_back({"bash", Result::warning,
                         "it is not on the login PATH, and agents run their commands with it",
                         "install it, as with `apk add bash` on Alpine"});
    }
    return flaws;
}

Check check_logout() {
    const auto setting = [](const char* name) {
        return output_of({"busctl", "get-property", "org.freedesktop.login1",
                          "/org/freedesktop/login1", "org.freedesktop.login1.Manager", name});
    };
    const auto kills = setting("KillUserProcesses");
    if (!kills) {
        return fs::exists("/run/systemd/system")
                   ? Check{"logout", Result::not_checked, "logind does not answer"}
                   : Check{"logout", Result::ok, "no logind ends processes at logout"};
    }
    const std::string user = '"' + variable("USER") + '"';
    const std::string only = setting("KillOnlyUsers").value_or("as 0");
    const bool spared = setting("KillExcludeUsers").value_or("").find(user) != std::string::npos ||
                        (only == "as 0" ? kills != "b true" : only.find(user) == std::string::npos);
    return spared
               ? Check{"logout", Result::ok, "processes outlive a logout"}
               : Check{"logout", Result::problem,
                       "logind kills this user's processes at logout, so tasks die with the link",
                       fmt::format("add KillExcludeUsers={} to /etc/systemd/logind.conf, and "
                                   "restart systemd-logind",
                                   variable("USER"))};
}

Check check_agent(const frame::Examine::Subject& agent, const fs::path& scratch,
                  bool on_head_machine) {
    const auto prepared = prepare_launch(agent.plan, {scratch}, on_head_machine);
    if (const auto* missing = std::get_if<Missing>(&prepared)) {
        return {agent.name, agent.needed ? Result::problem : Result::absent,
                missing->diagnosis.cause, missing->diagnosis.fix};
    }
    const RoundContext& context = std::get<Launch>(prepared).context;
    const Adapter& adapter = adapter_for(agent.plan.kind);
    if (agent.plan.containment.enclosed() && !agent.plan.api) {
        if (const auto gap = adapter.login_gap_in_sandbox(agent.plan, context)) {
            return {agent.name, Result::warning, gap->cause, gap->fix};
        }
    }
    const Traits& traits = adapter.traits;
    const auto version =
        traits.tested_version != nullptr ? agent_version(context, scratch) : std::nullopt;
    if (const auto old = traits.warning_of_version(agent.plan.kind, version)) {
        return {agent.name, Result::warning, old->cause, old->fix};
    }
    return {agent.name, Result::ok,
            version.value_or(context.program) + (agent.plan.api ? ", through the gateway" : "")};
}

/// A whole round, under a keeper like any other.
Check try_round(const frame::Examine::Subject& trial, const Claims& claims, bool on_head_machine) {
    const RoundFolder folder = claims.claim({trial.plan, "true"});
    const pid_t keeper =
        start_keeper(folder, trial.plan, current_environment(), on_head_machine).pid;
    wait_for(keeper);
    std::string failure = claims.cause_of_loss(trial.plan.launch);
    std::string detail = "a trial task ran";
    JournalReader journal(folder);
    while (const auto report = journal.next()) {
        if (const auto* started = std::get_if<event::Started>(&report->event);
            started != nullptr && started->walls && trial.plan.limits_writes()) {
            detail +=
                fmt::format(", with its writes limited by {}", started->walls->wall_on_writes());
        }
        if (const auto* ended = std::get_if<event::Ended>(&report->event)) {
            failure = ended->reason;
        }
    }
    remove_workspace(WorkspaceFolder(folder.claims(), trial.plan.task), current_environment());
    if (failure.empty()) {
        return {trial.name, Result::ok, detail};
    }
    return Check::from_failure(
        trial.name, trial.needed ? Result::problem : Result::absent, failure,
        "use Linux 5.10 or later, and let ordinary users make user namespaces and seccomp filters");
}

}  // namespace

frame::Examined examine(const fs::path& claims, const frame::Examine& order, bool on_head_machine) {
    if (order.repo) {
        return answer_repo_order(order.id, *order.repo, on_head_machine);
    }
    if (order.install) {
        const Login login = read_login(current_environment(), on_head_machine);
        try {
            return {order.id, {install_agent(*order.install, login.environment)}};
        } catch (const std::exception& failure) {
            return {order.id,
                    {Check::from_failure(*order.install, Result::problem, failure.what())}};
        }
    }
    const fs::path scratch = claims.string() + ".checkup-" + random_hex(6);
    const Claims trials(scratch);
    std::vector<std::future<Check>> pending;
    const auto start = [&](const std::string& name, std::function<Check()> check) {
        pending.push_back(std::async(std::launch::async, [name, check = std::move(check)] {
            try {
                return check();
            } catch (const std::exception& failure) {
                return Check::from_failure(name, Result::problem, failure.what());
            }
        }));
    };
    start("git", check_git);
    for (const auto& subject : order.subjects) {
        start(subject.name, [&] {
            return subject.plan.kind == "shell" ? try_round(subject, trials, on_head_machine)
                                                : check_agent(subject, scratch, on_head_machine);
        });
    }
    start("logout", check_logout);
    frame::Examined examined{order.id, flaws_of_system(on_head_machine)};
    for (auto& check : pending) {
        examined.checks.push_back(check.get());
    }
    remove_tree(scratch);
    examined.room = free_room(variable("HOME"));
    examined.at = current_time();
    return examined;
}

}  // namespace pastor
