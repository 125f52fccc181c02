#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/commands/fleet_output.hpp"
#include "cmd/commands/repo_survey.hpp"
#include "core/api/job.hpp"
#include "core/protocol/checks.hpp"

namespace pastor::cli {
namespace {

using Result = Check::Result;

/// A job's connector is really run, which alone shows that its token is good.
std::vector<Check> check_jobs(const Invocation& call) {
    std::vector<Check> checks;
    for (const RunReport& run : call.head.call(api::JobDryRun{})) {
        const std::string subject = "job " + run.job;
        const std::string describe = fmt::format("`pastor job describe {}`", run.job);
        if (run.outcome == RunOutcome::dry_run && run.warning) {
            checks.push_back(
                Check::from_failure(subject, Result::warning, *run.warning, "see " + describe));
        } else if (run.outcome == RunOutcome::dry_run) {
            checks.push_back({subject, Result::ok, "its connector answers"});
        } else if (run.outcome == RunOutcome::failed) {
            checks.push_back(Check::from_failure(subject, Result::problem, run.error.value_or(""),
                                                 "check its token and settings with " + describe));
        }
    }
    return checks;
}

std::ptrdiff_t count_problems(const std::vector<Check>& checks) {
    return std::count_if(checks.begin(), checks.end(),
                         [](const Check& check) { return check.result == Result::problem; });
}

void doctor(const Invocation& call) {
    const api::Doctor chosen{.machine = call.value("--machine"), .flock = call.value("--flock")};
    auto of_repo = call.has("--repo") ? check_repo(call, call.value("--repo").value())
                                      : std::map<std::string, std::vector<Check>>{};
    auto report = examine_machines(call, chosen);
    for (std::size_t at = 0; at < report.machines.size(); ++at) {
        for (const Check& check : of_repo[report.machines[at].name]) {
            report.machines[at].checks.push_back(check);
            report.json["machines"][at]["checks"].push_back(check);
        }
    }
    const bool can_run_jobs =
        std::all_of(report.head.begin(), report.head.end(), [](const Check& check) {
            return check.result != Result::problem || check.subject.starts_with("forge ");
        });
    if (!chosen.machine && can_run_jobs) {
        for (const Check& check : check_jobs(call)) {
            report.head.push_back(check);
            report.json["head"].push_back(check);
        }
    }
    std::ptrdiff_t problems = count_problems(report.head);
    for (const api::MachineChecks& machine : report.machines) {
        problems += count_problems(machine.checks);
    }
    if (call.json()) {
        report.json["ok"] = problems == 0;
        print_json(report);
    } else {
        print_checks("the head", report.head);
        for (const api::MachineChecks& machine : report.machines) {
            print_checks(machine.name, machine.checks);
        }
        if (report.playbook) {
            print_checks(
                fmt::format("flock {}, by the Agent Wranglers playbook", chosen.flock.value_or("")),
                *report.playbook);
        }
    }
    if (problems > 0) {
        throw Error(
            "problems_found", "{} to fix",
            problems == 1 ? "there is 1 problem" : fmt::format("there are {} problems", problems));
    }
}

}  // namespace

Command doctor_command() {
    return {
        "doctor",
        "Try all that tasks need on every machine, and say how to fix what fails",
        "pastor doctor --flock sandbox",
        {{"--flock NAME", "Only its machines; also grade it against the isolation playbook"},
         {"--machine NAME", "Only this machine"},
         {"--repo NAME", "Also check this repo, and find the toolchains that its sandboxes lack"},
         {"-y,--yes", "Add those toolchains without asking"},
         kJson},
        doctor};
}

}  // namespace pastor::cli
