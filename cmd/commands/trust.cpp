#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/permissions.hpp"

namespace pastor::cli {
namespace {

void set_trust(const Invocation& call, bool trusted) {
    const auto pair = call.head.call(api::TrustSet{
        call.value("MACHINE").value(), repo_argument(call.value("REPO").value()), trusted});
    if (call.json()) {
        return print_json(pair);
    }
    print(fmt::format("{} is {} on {}\n", pair.repo, trusted ? "trusted" : "no longer trusted",
                      pair.machine));
}

void list_trust(const Invocation& call) {
    const auto pairs = call.head.call(api::TrustList{}, IfDown::read_store);
    if (call.json()) {
        return print_json(pairs);
    }
    Table table{"MACHINE", "REPO", "SAVED"};
    for (const api::TrustRow& row : pairs) {
        table.add({row.machine, row.repo, format_age(row.age_secs.value_or(Seconds(0)))});
    }
    table.print();
}

}  // namespace

Command trust_command() {
    const std::vector<Option> pair{
        {"MACHINE", "The machine that has the clone"},
        {"REPO", "Its path, as tasks give it with --repo; or a pattern such as '~/src/*'"},
        kJson};
    return {"trust",
            "Say which clones agents may work in and take instructions from",
            "pastor trust add sandbox-1 '~/src/app'",
            {},
            {},
            {{"add", "Trust a clone, and release the tasks that wait for that",
              "pastor trust add sandbox-1 '~/src/app'", pair,
              [](const Invocation& call) { set_trust(call, true); }},
             {"remove", "Stop trusting a clone; rounds that have started run on",
              "pastor trust remove sandbox-1 '~/src/app'", pair,
              [](const Invocation& call) { set_trust(call, false); }},
             {"list", "List the trusted clones", "pastor trust list", {kJson}, list_trust}}};
}

}  // namespace pastor::cli
