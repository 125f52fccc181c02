#include "cmd/cli/editing.hpp"
#include "cmd/cli/host_key.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

void add(const Invocation& call) {
    if (call.has("SSH") == call.has("--local")) {
        throw UsageError("give a NAME, and then either user@host or --local");
    }
    const std::string name = call.value("NAME").value();
    Json edit{{"op", "fleet.edit"},
              {"verb", "machine.add"},
              {"machine", name},
              {"ssh", call.value("SSH")},
              {"local", call.has("--local") ? Json(true) : Json()},
              {"flock", call.value("--flock")},
              {"description", call.value("--description")},
              {"max_agents", call.count("--max-agents")},
              {"job_slots", call.count("--job-slots")},
              {"burst", call.count("--burst")},
              {"tags", call.has("--tag") ? Json(call.values("--tag")) : Json()}};
    if (call.has("--no-connect")) {
        return edit_fleet(call, edit);
    }
    if (const auto target = call.value("SSH")) {
        Json trial = edit;
        trial["dry_run"] = true;
        get_acquainted(call, call.head.call(trial, IfDown::start_head)["ssh_config"], *target);
    }
    Json result = call.head.call(edit, IfDown::start_head);
    result["checks"] = examine_machines(call, {{"machine", name}})["machines"][0]["checks"];
    if (call.json()) {
        return print_json(result);
    }
    print_fleet_edit(call, result);
    print_checks(name, result["checks"]);
    print(fmt::format("\nTry it: pastor task run --wait --machine {} --agent shell 'uname -a'\n",
                      name));
}

}  // namespace

std::vector<Command> machine_edit_commands() {
    constexpr Option kMachine{"NAME", "The machine"};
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
             on_heads_computer(add)},
            {"remove",
             "Take a machine out of flock.toml; the tasks that it has run on",
             "pastor machine remove server-1",
             {kMachine, kJson},
             [](const Invocation& call) {
                 edit_fleet(call, {{"verb", "machine.remove"}, {"machine", call.value("NAME")}});
             }},
            {"move",
             "Put a machine in one flock, and in no other",
             "pastor machine move server-1 sandbox",
             {kMachine, {"FLOCK", "The flock"}, kJson},
             [](const Invocation& call) {
                 edit_fleet(call, {{"verb", "machine.move"},
                                   {"machine", call.value("NAME")},
                                   {"flock", call.value("FLOCK")}});
             }}};
}

}  // namespace pastor::cli
