#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

void print_needs(const Invocation& call, const Json& needs) {
    for (const Json& need : needs) {
        call.json()
            ? print_json_line(need)
            : print_painted(fmt::format(
                  "{}  {}  {}  {}  ({})\n", printable_line(text_of(need, "at")),
                  printable_line(text_of(need, "subject")), painted_state(text_of(need, "kind")),
                  printable_line(clip(text_of(need, "text"), 300)),
                  printable_line(text_of(need, "next"))));
    }
}

void watch(const Invocation& call) {
    print_needs(
        call, call.head.call(
                  {{"op", "watch"}, {"now", call.has("--now")}, {"all", call.has("--all")}},
                  IfDown::start_head, [&](const Json& news) { print_needs(call, news["needs"]); }));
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
