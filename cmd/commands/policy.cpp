#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/permissions.hpp"

namespace pastor::cli {
namespace {

void test_policy(const Invocation& call) {
    const Strings words = call.values("COMMAND");
    api::PolicyTest test{.command = words.size() == 1 ? words[0] : shell_line(words)};
    test.request.flock = call.value("--flock");
    test.request.machine = call.value("--machine");
    test.request.layer.profile = call.value("--profile");
    test.request.layer.agent = call.value("--agent");
    if (const auto repo = call.value("--repo")) {
        test.request.repo = repo_argument(*repo);
    }
    const auto ruling = call.head.call(test, IfDown::read_store);
    if (call.json()) {
        return print_json(ruling);
    }
    Fields fields;
    fields.add(ruling.decision, ruling.rule);
    for (const std::string& note : ruling.notes) {
        fields.add("note", note);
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
              test_policy}}};
}

}  // namespace pastor::cli
