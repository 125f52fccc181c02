#include "core/api/flock.hpp"

#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"

namespace pastor::cli {
namespace {

std::string members_of(const api::FlockRow& flock) {
    Strings members;
    for (const api::MemberRow& one : flock.members) {
        const std::string share = one.share != one.max ? fmt::format("{}..", one.share) : "";
        members.push_back(fmt::format("{} {}/{}{}", one.name, one.live, share, one.max));
    }
    return join(members, ", ");
}

void list_flocks(const Invocation& call) {
    const auto flocks = call.head.call(api::FlockList{}, IfDown::read_store);
    if (call.json()) {
        return print_json(flocks);
    }
    Table table{"NAME", "DEFAULT", "MACHINES", "AGENTS", "QUEUED"};
    if (call.has("--wide")) {
        table.add_columns({"DESCRIPTION"});
    }
    for (const api::FlockRow& row : flocks) {
        table.add(
            {row.name, row.is_default, members_of(row), row.agents, row.queued, row.description});
    }
    table.print();
}

void describe_flock(const Invocation& call) {
    const auto flock =
        call.head.call(api::FlockDescribe{call.value("NAME").value()}, IfDown::read_store);
    if (call.json()) {
        return print_json(flock);
    }
    Fields fields;
    fields.add("name", flock.name);
    fields.add("description", flock.description);
    fields.add("default", flock.is_default);
    fields.add("agent", flock.agent);
    fields.add("model", flock.model);
    fields.add("profile", flock.profile);
    fields.add("allow", flock.allow);
    fields.add("deny", flock.deny);
    fields.add("ask", flock.ask);
    fields.add("approvals", flock.approvals);
    fields.add("guard", flock.guard);
    fields.add("pass_env", flock.pass_env);
    fields.add("isolation", flock.isolation);
    fields.add("no_touch", flock.no_touch);
    fields.add("read_fleet", flock.read_fleet);
    fields.add("agents", flock.agents);
    fields.add("queued", flock.queued);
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
                    list_flocks},
                   {"describe",
                    "Show one flock",
                    "pastor flock describe sandbox",
                    {{"NAME", "The flock"}, kJson},
                    describe_flock}}};
    for (Command& verb : flock_edit_commands()) {
        flock.subcommands.push_back(std::move(verb));
    }
    return flock;
}

}  // namespace pastor::cli
