#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

void list(const Invocation& call) {
    const Json profiles = call.head.call({{"op", "profile.list"}}, IfDown::read_store);
    if (call.json()) {
        return print_json(profiles);
    }
    print_table({{"NAME", "name"},
                 {"SOURCE", "source"},
                 {"EXTENDS", "extends"},
                 {"DESCRIPTION", "description"}},
                profiles);
}

void describe(const Invocation& call) {
    const Json profile = call.head.call({{"op", "profile.describe"}, {"name", call.value("NAME")}},
                                        IfDown::read_store);
    if (call.json()) {
        return print_json(profile);
    }
    Fields fields;
    for (const char* key : {"name", "source", "description", "extends", "chain", "mode"}) {
        fields.add(key, text_of(profile, key));
    }
    fields.add_rules("allow", profile["rules"]["allow"].get<Rules>());
    fields.add_rules("deny", profile["rules"]["deny"].get<Rules>());
    fields.add_rules("ask", profile["rules"]["ask"].get<Rules>());
    fields.print();
}

}  // namespace

Command profile_command() {
    return {"profile",
            "See the permission profiles",
            "pastor profile describe review",
            {},
            {},
            {{"list", "List the profiles", "pastor profile list", {kJson}, list},
             {"describe",
              "Show a profile's mode and lists, with all that it inherits",
              "pastor profile describe review",
              {{"NAME", "The profile"}, kJson},
              describe}}};
}

}  // namespace pastor::cli
