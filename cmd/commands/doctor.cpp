#include <unistd.h>

#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/protocol/checks.hpp"

namespace pastor::cli {
namespace {

using Result = Check::Result;

constexpr std::size_t kResultWidth = 13;

/// A job's connector is really run, which alone shows that its token is good.
std::vector<Check> check_jobs(const Invocation& call) {
    std::vector<Check> checks;
    for (const Json& run : call.head.call({{"op", "job.dry_run"}}, IfDown::start_head)) {
        const std::string job = text_of(run, "job");
        if (run["outcome"] == "dry_run" && !run["warning"].is_null()) {
            checks.push_back(Check::from_failure("job " + job, Result::warning,
                                                 text_of(run, "warning"),
                                                 fmt::format("see `pastor job describe {}`", job)));
        } else if (run["outcome"] == "dry_run") {
            checks.push_back({"job " + job, Result::ok, "its connector answers"});
        } else if (run["outcome"] == "failed") {
            checks.push_back(Check::from_failure(
                "job " + job, Result::problem, text_of(run, "error"),
                fmt::format("check its token and settings with `pastor job describe {}`", job)));
        }
    }
    return checks;
}

std::ptrdiff_t count_problems(const Json& checks) {
    return std::count_if(checks.begin(), checks.end(),
                         [](const Json& check) { return check["result"] == "problem"; });
}

void doctor(const Invocation& call) {
    const Json chosen{{"flock", call.value("--flock")}, {"machine", call.value("--machine")}};
    Json report = examine_machines(call, chosen);
    std::ptrdiff_t problems = count_problems(report["head"]);
    for (const Check& check :
         call.has("--machine") || problems > 0 ? std::vector<Check>{} : check_jobs(call)) {
        report["head"].push_back(check);
    }
    problems = count_problems(report["head"]);
    for (const Json& machine : report["machines"]) {
        problems += count_problems(machine["checks"]);
    }
    report["ok"] = problems == 0;
    if (call.json()) {
        print_json(report);
    } else {
        print_checks("the head", report["head"]);
        for (const Json& machine : report["machines"]) {
            print_checks(text_of(machine, "name"), machine["checks"]);
        }
        if (report.contains("playbook")) {
            print_checks(
                fmt::format("flock {}, by the Agent Wranglers playbook", text_of(chosen, "flock")),
                report["playbook"]);
        }
    }
    if (problems > 0) {
        throw Error(
            "problems_found", "{} to mend",
            problems == 1 ? "there is 1 problem" : fmt::format("there are {} problems", problems));
    }
}

}  // namespace

Json examine_machines(const Invocation& call, Json chosen) {
    const bool on_terminal = ::isatty(STDERR_FILENO) != 0;
    Strings told;
    chosen["op"] = "machine.await";
    call.head.call(chosen, IfDown::start_head, [&](const Json& progress) {
        for (const auto& [name, percent] :
             progress["installing"].get<std::map<std::string, int>>()) {
            if (on_terminal) {
                write_all(STDERR_FILENO, fmt::format("\r\033[Kinstalling the runner on {}: {}%",
                                                     printable_line(name), percent));
            } else if (!contains(told, name)) {
                notify("installing the runner on " + name);
            }
            told.push_back(name);
        }
    });
    if (on_terminal && !told.empty()) {
        write_all(STDERR_FILENO, "\r\033[Kinstalled the runner\n");
    }
    chosen["op"] = "doctor";
    return call.head.call(chosen, IfDown::start_head);
}

void print_checks(const std::string& title, const Json& checks) {
    const std::string indent(2 + kResultWidth, ' ');
    const std::size_t room = terminal_width().value_or(10'000) - indent.size();
    std::string text = "\n" + painted(printable_line(title), Paint::bold) + "\n";
    for (const Check& check : checks.get<std::vector<Check>>()) {
        const std::string result = name_of(check.result);
        Strings lines = wrap(printable_line(check.subject + ": " + check.detail), room);
        for (const auto& line : check.fix.empty() || check.result == Result::absent
                                    ? Strings{}
                                    : wrap(printable_line("mend: " + check.fix), room)) {
            lines.push_back(line);
        }
        text +=
            fmt::format("  {}{}{}\n", painted_state(result),
                        std::string(kResultWidth - result.size(), ' '), join(lines, "\n" + indent));
    }
    print_painted(text);
}

Command doctor_command() {
    return {"doctor",
            "Try all that tasks need on every machine, and say how to mend what fails",
            "pastor doctor --flock sandbox",
            {{"--flock NAME", "Only its machines; also grade it against the isolation playbook"},
             {"--machine NAME", "Only this machine"},
             kJson},
            doctor};
}

}  // namespace pastor::cli
