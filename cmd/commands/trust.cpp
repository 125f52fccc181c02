#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

void set(const Invocation& call, bool trusted) {
    const Json pair = call.head.call({{"op", "trust.set"},
                                      {"machine", call.value("MACHINE")},
                                      {"repo", repo_argument(call.value("REPO").value())},
                                      {"trusted", trusted}},
                                     IfDown::start_head);
    if (call.json()) {
        return print_json(pair);
    }
    print(fmt::format("{} is {} on {}\n", text_of(pair, "repo"),
                      trusted ? "trusted" : "no longer trusted", text_of(pair, "machine")));
}

void list(const Invocation& call) {
    const Json pairs = call.head.call({{"op", "trust.list"}}, IfDown::read_store);
    if (call.json()) {
        return print_json(pairs);
    }
    print_table({{"MACHINE", "machine"},
                 {"REPO", "repo"},
                 {"SAVED", [](const Json& pair) { return age_of(pair, "age_secs"); }}},
                pairs);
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
              [](const Invocation& call) { set(call, true); }},
             {"remove", "Stop trusting a clone; rounds that have started run on",
              "pastor trust remove sandbox-1 '~/src/app'", pair,
              [](const Invocation& call) { set(call, false); }},
             {"list", "List the trusted clones", "pastor trust list", {kJson}, list}}};
}

}  // namespace pastor::cli
