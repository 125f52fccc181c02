#include <fmt/core.h>

#include <set>

#include "core/config/sections.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

constexpr const char* kImplicitFlock = "default";
constexpr const char* kImplicitMachine = "local";

std::string read_unique_name(Table& table, std::set<std::string>& taken) {
    const auto name = table.text("name");
    if (!table.has("name")) {
        table.error("", "has no name", "add name = \"…\"");
    } else if (name) {
        check_name(table, "name", *name, true);
        if (!taken.insert(*name).second) {
            table.error("name", fmt::format("\"{}\" is already taken", *name),
                        fmt::format("give each {} a name of its own", table.name()));
        }
    }
    return name.value_or("");
}

Address read_address(Table& table, const Context& context) {
    Address address;
    int ways = table.flag("local").value_or(false) ? 1 : 0;
    if (const auto target = table.text("ssh")) {
        ++ways;
        address.kind = Address::Kind::ssh;
        address.ssh = *target;
        address.ssh_config = context.config.ssh_config;
        if (!is_ssh_target(*target)) {
            table.error("ssh", "must be one word that ssh takes for a destination", kSshTargetHelp);
        }
    }
    if (const auto command = table.texts("command")) {
        ++ways;
        address.kind = Address::Kind::command;
        address.command = *command;
        if (command->empty()) {
            table.error("command", "is empty", "name a program that gives a POSIX shell");
        }
    }
    if (table.flag("pull").value_or(false)) {
        ++ways;
        address.kind = Address::Kind::pull;
        table.warning("pull", "pull machines are not supported, so this one gets no tasks",
                      "reach it with ssh = \"user@host\"");
    }
    if (ways != 1) {
        table.error("", "a machine needs exactly one way to reach it",
                    "give one of ssh = \"user@host\", local = true or command = [\"…\"]");
    }
    address.client = table.choice<SshClient>("transport").value_or(SshClient::libssh);
    if (table.has("transport") && address.kind != Address::Kind::ssh) {
        table.warning("transport", "has no effect on a machine without `ssh`", "remove it");
    }
    address.runner_dir = table.text("runner_dir");
    if (address.runner_dir && !address.runner_dir->starts_with('/')) {
        table.error("runner_dir", "must be a whole path on the machine",
                    "write one such as \"/data/me\"");
    }
    return address;
}

void read_fixed_machine(Table& table, const Context& context, Machine& machine) {
    machine.address = read_address(table, context);
    machine.max_agents = table.number("max_agents", 1).value_or(machine.max_agents);
    machine.job_slots = table.number("job_slots", 0).value_or(machine.job_slots);
    machine.burst = table.number("burst", 0).value_or(machine.burst);
    machine.max_sandboxes = table.number("max_sandboxes", 1);
    machine.least_room = read_least_room(table, context.config.least_room);
    table.unused({"session"}, "pastor does not use herdr");
    table.unused(
        {"reserved", "loads", "unknown_room", "provisioner", "pins", "bundles", "bundle_apply"},
        kNotSupported);
}

Machine read_machine(Table& table, const Context& context, std::set<std::string>& taken) {
    Machine machine;
    machine.name = read_unique_name(table, taken);
    machine.description = table.text("description");
    if (table.name() == "pool") {
        read_pool(table, context, machine);
    } else {
        read_fixed_machine(table, context, machine);
    }
    machine.tags = table.texts("tags").value_or(Strings{});
    machine.layer = read_layer(table, settings::kMachine, context);
    return machine;
}

Cap read_cap(Table& members, const std::string& machine) {
    if (!members.has_table(machine)) {
        const int cap = members.number(machine, 0).value_or(0);
        return {cap, cap};
    }
    Table table = *members.table(machine);
    const auto share = table.number("share", 0);
    const auto max = table.number("max", 0);
    table.finish();
    if (!share || !max || *share > *max || (*share == 0 && *max != 0)) {
        members.error(machine, "needs both `share` and `max`, with 1 ≤ share ≤ max or both 0",
                      "write { share = 1, max = 3 }");
    }
    return {share.value_or(0), max.value_or(0)};
}

Flock read_flock(Table& table, const Context& context, std::set<std::string>& taken) {
    Flock flock;
    flock.name = read_unique_name(table, taken);
    flock.description = table.text("description");
    flock.is_default = table.flag("default").value_or(false);
    flock.read_fleet = table.flag("read_fleet").value_or(false);
    flock.daily_budget = table.dollars("daily_budget");
    flock.layer = read_layer(table, settings::kFlock, context);
    auto members = table.table("machines");
    for (const auto& name : members ? members->keys() : Strings{}) {
        if (context.config.find_machine(name) == nullptr) {
            members->error(name, fmt::format("there is no machine \"{}\"", clip(name, 80)),
                           suggest(name, names_of(context.config.machines)));
        } else {
            flock.members[name] = read_cap(*members, name);
        }
    }
    table.unused({"loads", "unknown_room", "accounts", "pins", "bundles", "bundle_vars",
                  "bundle_apply", "workdir_bundles"},
                 kNotSupported);
    table.finish();
    return flock;
}

void read_flocks(Table& fleet, Context& context) {
    auto tables = fleet.listed_tables("flock");
    std::set<std::string> taken;
    std::optional<std::string> default_name;
    for (auto& table : tables) {
        const Flock& flock = context.config.flocks.emplace_back(read_flock(table, context, taken));
        if (flock.is_default && default_name) {
            table.error("default", fmt::format("\"{}\" is the default already", *default_name),
                        "keep default = true on one flock only");
        } else if (flock.is_default) {
            default_name = flock.name;
        }
    }
    if (tables.empty()) {
        context.config.flocks.push_back({kImplicitFlock, {}, true, false, {}, {}, {}});
    } else if (!default_name) {
        tables.front().error("", "no flock is the default", "add default = true to one of them");
    }
}

/// The older form of membership: `flock = "NAME"` on the machine.
void join_named_flock(Table& table, const std::string& machine, std::vector<Flock>& flocks) {
    const auto name = table.one_of("flock", "flock", names_of(flocks));
    for (auto& flock : flocks) {
        if (flock.name == name && !flock.members.emplace(machine, std::nullopt).second) {
            table.error("flock", fmt::format("flock \"{}\" lists this machine too", flock.name),
                        "remove this line");
        }
    }
}

}  // namespace

void read_fleet(Table& fleet, Context& context) {
    Config& config = context.config;
    auto tables = fleet.listed_tables("machine");
    for (auto& table : fleet.listed_tables("pool")) {
        tables.push_back(std::move(table));
    }
    std::set<std::string> taken;
    for (auto& table : tables) {
        config.machines.add(read_machine(table, context, taken));
    }
    if (tables.empty() && !fleet.has("flock")) {
        Machine implicit;
        implicit.name = kImplicitMachine;
        implicit.is_implicit = true;
        implicit.least_room = config.least_room;
        config.machines.add(std::move(implicit));
    }
    read_flocks(fleet, context);
    for (std::size_t index = 0; index < tables.size(); ++index) {
        join_named_flock(tables[index], config.machines[index].name, config.flocks);
        tables[index].finish();
    }
    for (const auto& machine : config.machines) {
        if (config.flocks_of(machine.name).empty()) {
            for (auto& flock : config.flocks) {
                if (flock.is_default) {
                    flock.members.emplace(machine.name, std::nullopt);
                }
            }
        }
    }
    fleet.belong({"defaults", "agents", "models", "profiles", "providers", "prices", "audit"},
                 "in pastor.toml");
    fleet.finish();
}

}  // namespace pastor
