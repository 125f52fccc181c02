#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

void test(const Invocation& call) {
    const Strings words = call.values("COMMAND");
    const auto repo = call.value("--repo");
    const Json verdict = call.head.call(
        {{"op", "policy.test"},
         {"command", words.size() == 1 ? words[0] : shell_line(words)},
         {"request",
          {{"flock", call.value("--flock")},
           {"machine", call.value("--machine")},
           {"repo", repo ? Json(repo_argument(*repo)) : Json()},
           {"layer", {{"profile", call.value("--profile")}, {"agent", call.value("--agent")}}}}}},
        IfDown::read_store);
    if (call.json()) {
        return print_json(verdict);
    }
    Fields fields;
    fields.add(text_of(verdict, "decision"), text_of(verdict, "rule"));
    for (const Json& note : verdict["notes"]) {
        fields.add("note", text_of(note));
    }
    fields.print();
}

}  // namespace

Command policy_command() {
    constexpr std::string_view kExample = "pastor policy test --flock sandbox -- git -C . push";
    return {"policy",
            "Try a flock's rules without running anything",
            kExample,
            {},
            {},
            {{"test",
              "Say whether a command would be allowed, asked about or denied, and by which rule",
              kExample,
              {{"COMMAND...", "Its words, after --; or one quoted line"},
               {"--flock NAME", "The flock; else the default one"},
               {"--profile NAME", "A profile in place of the flock's"},
               {"--machine NAME", "A machine of the flock; else the first"},
               {"--agent NAME", "An agent in place of the flock's"},
               {"--repo PATH", "The workspace, for paths in the command"},
               kJson},
              test}}};
}

}  // namespace pastor::cli
