#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/attention.hpp"

namespace pastor::cli {
namespace {

void print_needs(const Invocation& call, const std::vector<api::NeedRow>& needs, const Json& json) {
    if (call.json()) {
        for (const Json& need : json) {
            print_json_line(need);
        }
        return;
    }
    for (const api::NeedRow& need : needs) {
        print_painted(fmt::format("{}  {}  {}  {}  ({})\n", printable_line(need.at.value_or("")),
                                  printable_line(need.subject), painted_state(need.kind),
                                  printable_line(clip(need.text, 300)), printable_line(need.next)));
    }
}

void watch(const Invocation& call) {
    const auto needs =
        call.head.call(api::Watch{.now = call.has("--now"), .all = call.has("--all")},
                       IfDown::start_head, [&](const Received<api::NeedPage>& news) {
                           print_needs(call, news.needs, member(news.json, "needs"));
                       });
    print_needs(call, needs, needs.json);
}

}  // namespace

Command watch_command() {
    return {"watch",
            "Print a line for all that needs a person now, and then whenever something does",
            "pastor watch | while read -r line; do notify-send pastor \"$line\"; done",
            {{"--now", "Stop after what needs one now"},
             {"--all", "Also tell of each task that ends well"},
             {"--json", "Print one JSON record to a line"}},
            watch};
}

}  // namespace pastor::cli
