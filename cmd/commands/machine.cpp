
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/commands/fleet_output.hpp"
#include "core/config/sandbox.hpp"

namespace pastor::cli {
namespace {

constexpr Option kMachine{"NAME", "The machine"};

void list_machines(const Invocation& call) {
    const auto fleet = call.head.call(api::MachineList{call.value("--flock")});
    if (call.json()) {
        return print_json(fleet);
    }
    print_machines(fleet.machines, call.has("--wide"));
}

void describe_machine(const Invocation& call) {
    const auto machine = call.head.call(api::MachineDescribe{call.value("NAME").value()});
    if (call.json()) {
        return print_json(machine);
    }
    Fields fields;
    fields.add("name", machine.name);
    fields.add("description", machine.description);
    fields.add("endpoint", machine.endpoint);
    fields.add("transport", machine.transport);
    fields.add("flocks", machine.flocks);
    fields.add("profile", machine.profile);
    fields.add("tags", machine.tags);
    fields.add("channel", channel_of(machine));
    fields.add_if_any("cordoned for", machine.cordon);
    fields.add_if_any("error", machine.error);
    fields.add("agents", slots_of(machine));
    if (const auto& room = machine.free) {
        fields.add("free", fmt::format("{} of disk, {} of memory", format_size(room->disk),
                                       format_size(room->memory)));
    }
    fields.add("orphans", machine.orphans);
    Strings tasks;
    for (const TaskId id : machine.tasks) {
        tasks.push_back(task_name(id));
    }
    fields.add("tasks", tasks);
    fields.print();
}

void cordon(const Invocation& call, bool cordoned) {
    const auto machine = call.head.call(api::MachineCordon{call.value("NAME").value(), cordoned,
                                                           call.value("--reason").value_or("")});
    if (call.json()) {
        return print_json(machine);
    }
    print_machines({static_cast<const api::MachineRow&>(machine)}, false);
}

void install(const Invocation& call) {
    const auto first = call.value("NAME");
    const auto second = call.value("AGENT");
    if (!first || second.has_value() == call.has("--all")) {
        throw UsageError("give a machine and an agent, or --all and an agent");
    }
    const api::MachineInstall request{second.value_or(*first), second ? first : std::nullopt};
    await_machines(call, {request.machine});
    const auto report = call.head.call(request);
    Strings failed;
    for (const auto& [name, checks] : report.machines) {
        if (checks.empty() || checks[0].result != Check::Result::ok) {
            failed.push_back(name);
        }
        if (!call.json()) {
            print_checks(name, checks);
        }
    }
    if (call.json()) {
        print_json(report.json["machines"]);
    }
    if (!failed.empty()) {
        throw Error("problems_found", "{} was not installed on {}", request.agent, some_of(failed));
    }
}

}  // namespace

Command machine_command() {
    Command machine{"machine",
                    "Add, see and remove machines",
                    "pastor machine list",
                    {},
                    {},
                    {{"list",
                      "List the machines, their links and their slots",
                      "pastor machine list --flock sandbox",
                      {{"--flock NAME", "Only this flock's"}, kWide, kJson},
                      list_machines},
                     {"describe",
                      "Show one machine",
                      "pastor machine describe server-1",
                      {kMachine, kJson},
                      describe_machine},
                     {"install",
                      "Install the tested version of an agent from npm, under the user's home",
                      "pastor machine install server-1 claude",
                      {{"[NAME]", "The machine"},
                       {"[AGENT]", "claude, codex, gemini or opencode"},
                       {"--all", "On every machine, in place of NAME"},
                       kJson},
                      install},
                     {"cordon",
                      "Give a machine no new tasks; those that it has run on",
                      "pastor machine cordon server-1 --reason \"new disk\"",
                      {kMachine, {"--reason TEXT", "Shown in the queue"}, kJson},
                      [](const Invocation& call) { cordon(call, true); }},
                     {"uncordon",
                      "Give a cordoned machine tasks again",
                      "pastor machine uncordon server-1",
                      {kMachine, kJson},
                      [](const Invocation& call) { cordon(call, false); }},
                     machine_authorized_key_command()}};
    for (Command& verb : machine_edit_commands()) {
        machine.subcommands.push_back(std::move(verb));
    }
    return machine;
}

}  // namespace pastor::cli
