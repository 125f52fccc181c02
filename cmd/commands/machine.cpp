#include <fcntl.h>

#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/config/sandbox.hpp"

namespace pastor::cli {
namespace {

constexpr Option kMachine{"NAME", "The machine"};
constexpr std::size_t kMaxKeysBytes = 1 << 20;

std::string channel_of(const Json& machine) {
    return text_of(machine, "channel") + (member(machine, "cordon").is_null() ? "" : ",cordoned");
}

std::string slots_of(const Json& machine) {
    const auto extra = [&](const char* key, char letter) {
        return member(machine, key) > 0 ? fmt::format("+{}{}", text_of(machine, key), letter) : "";
    };
    return fmt::format("{}/{}{}{}", text_of(machine, "live"), text_of(machine, "max_agents"),
                       extra("job_slots", 'j'), extra("burst", 'b'));
}

/// Without spaces, so that the columns can still be cut apart.
Column list_column(const char* title, const char* key) {
    return {title, [key](const Json& row) { return join(row.at(key).get<Strings>(), ","); }};
}

void list(const Invocation& call) {
    const Json fleet = call.head.call({{"op", "machine.list"}, {"flock", call.value("--flock")}},
                                      IfDown::start_head);
    call.json() ? print_json(fleet) : print_machines(fleet["machines"], call.has("--wide"));
}

void describe(const Invocation& call) {
    const Json machine = call.head.call({{"op", "machine.describe"}, {"name", call.value("NAME")}},
                                        IfDown::start_head);
    if (call.json()) {
        return print_json(machine);
    }
    Fields fields;
    for (const char* key :
         {"name", "description", "endpoint", "transport", "flocks", "profile", "tags"}) {
        fields.add(key, text_of(machine, key));
    }
    fields.add("channel", channel_of(machine));
    fields.add_if_any("cordoned for", text_of(machine, "cordon"));
    fields.add_if_any("error", text_of(machine, "error"));
    fields.add("agents", slots_of(machine));
    if (const Json& free = machine["free"]; !free.is_null()) {
        fields.add("free", fmt::format("{} of disk, {} of memory",
                                       format_size(free["disk"].get<std::int64_t>()),
                                       format_size(free["memory"].get<std::int64_t>())));
    }
    fields.add("orphans", text_of(machine, "orphans"));
    Strings tasks;
    for (const Json& id : machine["tasks"]) {
        tasks.push_back("t-" + text_of(id));
    }
    fields.add("tasks", join(tasks, ", "));
    fields.print();
}

void cordon(const Invocation& call, bool cordoned) {
    const Json machine = call.head.call({{"op", "machine.cordon"},
                                         {"name", call.value("NAME")},
                                         {"cordoned", cordoned},
                                         {"reason", call.value("--reason")}},
                                        IfDown::start_head);
    call.json() ? print_json(machine) : print_machines(Json::array({machine}), false);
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
    const Json machine = call.head.call({{"op", "machine.describe"}, {"name", call.value("NAME")}},
                                        IfDown::read_store);
    const std::string program = replace_all(shell_quote(own_executable().string()), "\"", "\\\"");
    const std::string line = fmt::format(
        "command=\"{} bridge --agent --machine {}\",no-pty,no-user-rc,no-port-forwarding,"
        "no-agent-forwarding,no-X11-forwarding {}",
        program, text_of(machine, "name"), key);
    if (call.has("--write")) {
        add_to_authorized_keys(key, line);
    }
    print(line + "\n");
}

}  // namespace

void print_machines(const Json& machines, bool wide) {
    std::vector<Column> columns{{"NAME", "name"},
                                {"HOST", "host"},
                                list_column("FLOCKS", "flocks"),
                                {"PROFILE", "profile"},
                                {"CHANNEL", channel_of},
                                {"AGENTS", slots_of},
                                {"ORPHANS", "orphans"},
                                list_column("TAGS", "tags"),
                                {"ERROR", "error"}};
    if (wide) {
        columns.emplace_back("DESCRIPTION", "description");
    }
    print_table(columns, machines);
}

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
          list},
         {"describe",
          "Show one machine",
          "pastor machine describe server-1",
          {kMachine, kJson},
          describe},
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
