#include <fcntl.h>

#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/commands/fleet_output.hpp"
#include "core/base/process.hpp"
#include "core/config/sandbox.hpp"

namespace pastor::cli {
namespace {

constexpr Option kMachine{"NAME", "The machine"};
constexpr std::size_t kMaxKeysBytes = 1 << 20;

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

/// One line that begins with the key's type: no options of its own, and no second key.
std::string read_public_key(const Invocation& call) {
    const std::string file = call.value("--key").value();
    std::string key(trim(call.file_content("--key", kMaxKeysBytes, file)));
    const bool typed =
        key.starts_with("ssh-") || key.starts_with("ecdsa-") || key.starts_with("sk-");
    if (!typed || split(key, ' ').size() < 2 || printable_line(key) != key) {
        throw Error("invalid_key", "{} does not hold one public key; give the machine's .pub file",
                    file);
    }
    return key;
}

void add_to_authorized_keys(const std::string& key, const std::string& line) {
    fs::path file = variable("PASTOR_AUTHORIZED_KEYS");
    if (file.empty()) {
        file = fs::path(variable("HOME")) / ".ssh/authorized_keys";
        make_private_folder(file.parent_path());
    }
    const std::string held = read_file(file, kMaxKeysBytes).value_or("");
    if (held.find(line) != std::string::npos) {
        return;
    }
    // sshd takes the first line that matches a key, so ours would restrict nothing.
    if (held.find(split(key, ' ')[1]) != std::string::npos) {
        throw Error("invalid_key",
                    "{} has this key already, with other rights; remove that line first",
                    file.string());
    }
    write_all(open_file(file, O_WRONLY | O_CREAT | O_APPEND).get(),
              (held.empty() || held.ends_with('\n') ? "" : "\n") + line + "\n");
}

void authorized_key(const Invocation& call) {
    if (!call.has("--key")) {
        throw UsageError("--key is required");
    }
    const std::string key = read_public_key(call);
    const auto machine =
        call.head.call(api::MachineDescribe{call.value("NAME").value()}, IfDown::read_store);
    const std::string program = replace_all(shell_quote(own_executable().string()), "\"", "\\\"");
    const std::string line = fmt::format(
        "command=\"{} bridge --agent --machine {}\",no-pty,no-user-rc,no-port-forwarding,"
        "no-agent-forwarding,no-X11-forwarding {}",
        program, machine.name, key);
    if (call.has("--write")) {
        add_to_authorized_keys(key, line);
    }
    print(line + "\n");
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
    Command machine{
        "machine",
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
         {"authorized-key",
          "Print the authorized_keys line that lets a machine's agents reach the bridge, and "
          "no more",
          "pastor machine authorized-key sandbox-1 --key sandbox-1.pub --write",
          {kMachine,
           {"--key FILE", "The machine's public key, or - for stdin"},
           {"--write", "Also add the line to ~/.ssh/authorized_keys"}},
          on_heads_computer(authorized_key)}}};
    for (Command& verb : machine_edit_commands()) {
        machine.subcommands.push_back(std::move(verb));
    }
    return machine;
}

}  // namespace pastor::cli
