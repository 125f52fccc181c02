#include "cmd/cli/editing.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/flock.hpp"

namespace pastor::cli {
namespace {

constexpr Option kFlock{"FLOCK", "The flock"};
constexpr Option kMember{"MACHINE", "The machine"};

Action editing(api::FleetVerb verb) {
    return [verb](const Invocation& call) {
        edit_fleet(call, {.verb = verb,
                          .machine = call.value("MACHINE"),
                          .flock = call.value("FLOCK"),
                          .description = call.value("--description"),
                          .machines = call.values("MACHINE"),
                          .is_default = call.has("--default"),
                          .max = call.count("--max")});
    };
}

void show_default(const Invocation& call) {
    const auto flocks = call.head.call(api::FlockList{}, IfDown::read_store);
    for (std::size_t at = 0; at < flocks.size(); ++at) {
        if (flocks[at].is_default && call.json()) {
            print_json(flocks.json[at]);
        } else if (flocks[at].is_default) {
            print(flocks[at].name + "\n");
        }
    }
}

}  // namespace

std::vector<Command> flock_edit_commands() {
    return {
        {"add",
         "Make a flock; `flock edit` gives it rules",
         "pastor flock add sandbox server-1 server-2",
         {{"FLOCK", "What to call it"},
          {"[MACHINE]...", "Its machines"},
          {"--default", "Make it the default flock"},
          {"--description TEXT", "A line for `flock list --wide`"},
          kJson},
         editing(api::FleetVerb::add_flock)},
        {"remove",
         "Remove a flock that has no live task",
         "pastor flock remove sandbox",
         {kFlock, kJson},
         editing(api::FleetVerb::remove_flock)},
        {"join",
         "Add a machine to a flock, or change its cap there",
         "pastor flock join sandbox server-1 --max 1",
         {kFlock,
          kMember,
          {"--max COUNT", "The flock's tasks there at once; else the machine's max_agents"},
          kJson},
         editing(api::FleetVerb::join_flock)},
        {"leave",
         "Take a machine out of a flock; one that is then in none joins the default",
         "pastor flock leave sandbox server-1",
         {kFlock, kMember, kJson},
         editing(api::FleetVerb::leave_flock)},
        {"default",
         "Show or set the flock of tasks that name none",
         "pastor flock default set sandbox",
         {kJson},
         show_default,
         {{"show", "Name the default flock", "pastor flock default show", {kJson}, show_default},
          {"set",
           "Make a flock the default; no machine moves",
           "pastor flock default set sandbox",
           {kFlock, kJson},
           editing(api::FleetVerb::make_default)}}},
        {"edit",
         "Edit flock.toml in $EDITOR; only a valid file is saved",
         "pastor flock edit",
         {{"[FLOCK]", "Accepted for old scripts; the whole file opens"}},
         [](const Invocation& call) { edit_config_file(call, "flock.toml"); }}};
}

}  // namespace pastor::cli
