#include "cmd/cli/editing.hpp"
#include "cmd/cli/host_key.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/commands/fleet_output.hpp"

namespace pastor::cli {
namespace {

void add_machine(const Invocation& call) {
    if (call.has("SSH") == call.has("--local")) {
        throw UsageError("give a NAME, and then either user@host or --local");
    }
    const std::string name = call.value("NAME").value();
    const api::FleetEdit edit{
        .verb = api::FleetVerb::add_machine,
        .machine = name,
        .flock = call.value("--flock"),
        .description = call.value("--description"),
        .ssh = call.value("SSH"),
        .local = call.has("--local") ? std::optional(true) : std::nullopt,
        .max_agents = call.count("--max-agents"),
        .job_slots = call.count("--job-slots"),
        .burst = call.count("--burst"),
        .tags = call.has("--tag") ? std::optional(call.values("--tag")) : std::nullopt};
    if (call.has("--no-connect")) {
        return edit_fleet(call, edit);
    }
    if (edit.ssh) {
        api::FleetEdit trial = edit;
        trial.dry_run = true;
        confirm_host_key(call, call.head.call(trial).ssh_config, *edit.ssh);
    }
    auto result = call.head.call(edit);
    const std::vector<Check> checks =
        examine_machines(call, {.machine = name}).machines.at(0).checks;
    if (call.json()) {
        result.json["checks"] = checks;
        return print_json(result);
    }
    print_fleet_edit(call, result);
    print_checks(name, checks);
    print(fmt::format("\nTry it: pastor task run --wait --machine {} --agent shell 'uname -a'\n",
                      name));
}

}  // namespace

std::vector<Command> machine_edit_commands() {
    constexpr Option kNamed{"NAME", "The machine"};
    return {{"add",
             "Connect to a machine, install the runner there, and report what it has",
             "pastor machine add server-1 me@10.0.0.5",
             {{"NAME", "What to call it"},
              {"[SSH]", "user@host, or a name from your ssh config"},
              {"--local", "It is the head's own computer"},
              {"--flock NAME", "Put it in this flock, and not the default one"},
              {"--max-agents COUNT", "Tasks at once (2)"},
              {"--job-slots COUNT", "Further slots for tasks from jobs (1)"},
              {"--burst COUNT", "Further slots for critical tasks (1)"},
              {"--tag TAG...", "For `task run --tag`; may repeat"},
              {"--description TEXT", "A line for `machine list --wide`"},
              {"--fingerprint SHA256", "The host key to expect, in place of being asked"},
              {"-y,--yes", "Trust whatever new host key it shows"},
              {"--no-connect", "Only write it into flock.toml"},
              kJson},
             on_heads_computer(add_machine)},
            {"remove",
             "Take a machine out of flock.toml; the tasks that it has run on",
             "pastor machine remove server-1",
             {kNamed, kJson},
             [](const Invocation& call) {
                 edit_fleet(call, {api::FleetVerb::remove_machine, call.value("NAME")});
             }},
            {"move",
             "Put a machine in one flock, and in no other",
             "pastor machine move server-1 sandbox",
             {kNamed, {"FLOCK", "The flock"}, kJson},
             [](const Invocation& call) {
                 edit_fleet(
                     call, {api::FleetVerb::move_machine, call.value("NAME"), call.value("FLOCK")});
             }}};
}

}  // namespace pastor::cli
