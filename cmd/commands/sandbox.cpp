#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

void check(const Invocation& call) {
    const Json request{{"flock", call.value("--flock")},
                       {"machine", call.value("--machine")},
                       {"layer", {{"isolation", call.value("--isolation")}}}};
    const Json ids =
        call.head.call({{"op", "sandbox.probe"}, {"request", request}}, IfDown::start_head);
    const Json rows =
        call.head.call({{"op", "sandbox.findings"}, {"ids", ids}}, IfDown::start_head);
    call.json() ? print_json(rows)
                : print_table({{"MACHINE", "machine"},
                               {"ISOLATION", "isolation"},
                               {"PROBE", "probe"},
                               {"RESULT", "result"},
                               {"PROMISED", "promised"},
                               {"DETAIL", "detail"}},
                              rows);
    const auto broken = std::count_if(rows.begin(), rows.end(), [](const Json& row) {
        return row["promised"] == true &&
               (row["result"] == "open" || row["result"] == "not checked");
    });
    if (broken > 0) {
        throw Error("sandbox_open", "{} of {} probes found a promise open, or could not check it",
                    broken, rows.size());
    }
}

}  // namespace

Command sandbox_command() {
    constexpr std::string_view kExample = "pastor sandbox check --flock sandbox";
    return {"sandbox",
            "Try what contains a flock's tasks",
            kExample,
            {},
            {},
            {{"check",
              "Run probes on each machine of a flock, and exit 1 if something promised is open",
              kExample,
              {{"--flock NAME", "The flock; else the default one"},
               {"--machine NAME", "Only this machine"},
               {"--isolation LEVEL", "Try a stronger level than the flock's"},
               kJson},
              check}}};
}

}  // namespace pastor::cli
