#include "cmd/commands/fleet_output.hpp"

#include <unistd.h>

#include "cmd/cli/output.hpp"

namespace pastor::cli {

void await_machines(const Invocation& call, const api::MachineAwait& chosen) {
    const bool on_terminal = ::isatty(STDERR_FILENO) != 0;
    Strings told;
    const auto show_progress = [&](const api::Installations& progress) {
        for (const auto& [name, percent] : progress.installing) {
            if (on_terminal) {
                write_all(STDERR_FILENO, fmt::format("\r\033[Kinstalling the runner on {}: {}%",
                                                     printable_line(name), percent));
            } else if (!contains(told, name)) {
                notify("installing the runner on " + name);
            }
            told.push_back(name);
        }
    };
    call.head.call(chosen, IfDown::start_head, show_progress);
    if (on_terminal && !told.empty()) {
        write_all(STDERR_FILENO, "\r\033[Kinstalled the runner\n");
    }
}

Received<api::DoctorReport> examine_machines(const Invocation& call, const api::Doctor& chosen) {
    await_machines(call, {chosen.machine, chosen.flock});
    return call.head.call(chosen);
}

void print_checks(const std::string& title, const std::vector<Check>& checks) {
    constexpr std::size_t kResultWidth = 13;
    const std::string indent(2 + kResultWidth, ' ');
    const std::size_t room = terminal_width().value_or(10'000) - indent.size();
    std::string text = "\n" + painted(printable_line(title), Paint::bold) + "\n";
    for (const Check& check : checks) {
        const std::string result = name_of(check.result);
        Strings lines = wrap(printable_line(check.subject + ": " + check.detail), room);
        if (!check.fix.empty() && check.result != Check::Result::absent) {
            const Strings fix = wrap(printable_line("fix: " + check.fix), room);
            lines.insert(lines.end(), fix.begin(), fix.end());
        }
        text +=
            fmt::format("  {}{}{}\n", painted_state(result),
                        std::string(kResultWidth - result.size(), ' '), join(lines, "\n" + indent));
    }
    print_painted(text);
}

std::string channel_of(const api::MachineRow& machine) {
    return machine.channel.text + (machine.cordon ? ",cordoned" : "");
}

std::string slots_of(const api::MachineRow& machine) {
    const auto extra = [](int slots, char letter) {
        return slots > 0 ? fmt::format("+{}{}", slots, letter) : "";
    };
    return fmt::format("{}/{}{}{}", machine.live, machine.max_agents, extra(machine.job_slots, 'j'),
                       extra(machine.burst, 'b'));
}

void print_machines(const std::vector<api::MachineRow>& machines, bool wide) {
    Table table{"NAME",   "HOST",    "FLOCKS", "PROFILE", "CHANNEL",
                "AGENTS", "ORPHANS", "TAGS",   "ERROR"};
    if (wide) {
        table.add_columns({"DESCRIPTION"});
    }
    // Lists have no spaces, so that the columns can still be cut apart.
    for (const api::MachineRow& row : machines) {
        table.add({row.name, row.host, join(row.flocks, ","), row.profile, channel_of(row),
                   slots_of(row), row.orphans, join(row.tags, ","), row.error, row.description});
    }
    table.print();
}

void print_problems(const Problems& problems) {
    for (const Problem& problem : problems) {
        print(printable_line(to_string(problem)) + "\n");
    }
}

}  // namespace pastor::cli
