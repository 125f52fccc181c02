#include "cmd/cli/editing.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

constexpr Option kFlock{"FLOCK", "The flock"};
constexpr Option kMember{"MACHINE", "The machine"};

std::function<void(const Invocation&)> editing(const char* verb) {
    return [verb](const Invocation& call) {
        edit_fleet(call, {{"verb", verb},
                          {"flock", call.value("FLOCK")},
                          {"machine", call.value("MACHINE")},
                          {"machines", call.values("MACHINE")},
                          {"max", call.count("--max")},
                          {"default", call.has("--default")},
                          {"description", call.value("--description")}});
    };
}

void show_default(const Invocation& call) {
    for (const Json& flock : call.head.call({{"op", "flock.list"}}, IfDown::read_store)) {
        if (flock["default"] == true) {
            call.json() ? print_json(flock) : print(text_of(flock, "name") + "\n");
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
         editing("flock.add")},
        {"remove",
         "Remove a flock that has no live task",
         "pastor flock remove sandbox",
         {kFlock, kJson},
         editing("flock.remove")},
        {"join",
         "Add a machine to a flock, or change its cap there",
         "pastor flock join sandbox server-1 --max 1",
         {kFlock,
          kMember,
          {"--max COUNT", "The flock's tasks there at once; else the machine's max_agents"},
          kJson},
         editing("flock.join")},
        {"leave",
         "Take a machine out of a flock; one that is then in none joins the default",
         "pastor flock leave sandbox server-1",
         {kFlock, kMember, kJson},
         editing("flock.leave")},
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
           editing("flock.default")}}},
        {"edit",
         "Edit flock.toml in $EDITOR; only a valid file is saved",
         "pastor flock edit",
         {{"[FLOCK]", "Accepted for old scripts; the whole file opens"}},
         [](const Invocation& call) { edit_config_file(call, "flock.toml"); }}};
}

}  // namespace pastor::cli
