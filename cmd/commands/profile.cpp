#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/permissions.hpp"

namespace pastor::cli {
namespace {

void list_profiles(const Invocation& call) {
    const auto profiles = call.head.call(api::ProfileList{}, IfDown::read_store);
    if (call.json()) {
        return print_json(profiles);
    }
    Table table{"NAME", "SOURCE", "EXTENDS", "DESCRIPTION"};
    for (const api::ProfileRow& row : profiles) {
        table.add({row.name, row.source, row.extends, row.description});
    }
    table.print();
}

void describe_profile(const Invocation& call) {
    const auto profile =
        call.head.call(api::ProfileDescribe{call.value("NAME").value()}, IfDown::read_store);
    if (call.json()) {
        return print_json(profile);
    }
    Fields fields;
    fields.add("name", profile.name);
    fields.add("source", profile.source);
    fields.add("description", profile.description);
    fields.add("extends", profile.extends);
    fields.add("chain", profile.chain);
    fields.add("mode", profile.mode);
    fields.add_rules("allow", profile.rules.allow);
    fields.add_rules("deny", profile.rules.deny);
    fields.add_rules("ask", profile.rules.ask);
    fields.print();
}

}  // namespace

Command profile_command() {
    return {"profile",
            "See the permission profiles",
            "pastor profile describe review",
            {},
            {},
            {{"list", "List the profiles", "pastor profile list", {kJson}, list_profiles},
             {"describe",
              "Show a profile's mode and lists, with all that it inherits",
              "pastor profile describe review",
              {{"NAME", "The profile"}, kJson},
              describe_profile}}};
}

}  // namespace pastor::cli
