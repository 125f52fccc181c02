#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

std::string members_of(const Json& flock) {
    Strings members;
    for (const Json& one : flock["members"]) {
        const bool shares = one["share"] != one["max"];
        members.push_back(fmt::format("{} {}/{}{}", text_of(one, "name"), text_of(one, "live"),
                                      shares ? text_of(one, "share") + ".." : "",
                                      text_of(one, "max")));
    }
    return join(members, ", ");
}

void list(const Invocation& call) {
    const Json flocks = call.head.call({{"op", "flock.list"}}, IfDown::read_store);
    std::vector<Column> columns{{"NAME", "name"},
                                {"DEFAULT", "default"},
                                {"MACHINES", members_of},
                                {"AGENTS", "agents"},
                                {"QUEUED", "queued"}};
    if (call.has("--wide")) {
        columns.emplace_back("DESCRIPTION", "description");
    }
    call.json() ? print_json(flocks) : print_table(columns, flocks);
}

void describe(const Invocation& call) {
    const Json flock = call.head.call({{"op", "flock.describe"}, {"name", call.value("NAME")}},
                                      IfDown::read_store);
    if (call.json()) {
        return print_json(flock);
    }
    Fields fields;
    for (const char* key : {"name", "description", "default", "agent", "model", "profile", "allow",
                            "deny", "ask", "approvals", "guard", "pass_env", "isolation",
                            "no_touch", "read_fleet", "agents", "queued"}) {
        fields.add(key, text_of(flock, key));
    }
    fields.add("machines", members_of(flock));
    fields.print();
}

}  // namespace

Command flock_command() {
    Command flock{"flock",
                  "Group machines into flocks",
                  "pastor flock list",
                  {},
                  {},
                  {{"list",
                    "List the flocks and how full they are",
                    "pastor flock list --wide",
                    {kWide, kJson},
                    list},
                   {"describe",
                    "Show one flock",
                    "pastor flock describe sandbox",
                    {{"NAME", "The flock"}, kJson},
                    describe}}};
    for (Command& verb : flock_edit_commands()) {
        flock.subcommands.push_back(std::move(verb));
    }
    return flock;
}

}  // namespace pastor::cli
