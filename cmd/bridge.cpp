#include <unistd.h>

#include "cmd/cli/output.hpp"
#include "cmd/commands.hpp"
#include "core/base/json.hpp"
#include "core/base/lines.hpp"
#include "core/protocol/frames.hpp"

namespace pastor::cli {
namespace {

/// An agent's longest request is a summary.
constexpr std::size_t kMaxAgentRequestBytes = 1 << 20;

void relay_one(const Invocation& call, std::string_view line) {
    const auto machine = call.value("--machine");
    Json request = parse_json(line);
    if (!request.is_object()) {
        throw Error("usage_error", R"(a request is one JSON object, such as {{"op":"ping"}})");
    }
    // Who is asking comes from this command line, which sshd forced, and never from the request.
    if (machine) {
        request["as_machine"] = *machine;
    }
    if (const auto task = Endpoint::current_task()) {
        request["as_task"] = *task;
    }
    const bool may_start_head = !machine && !Endpoint::current_task();
    call.head.relay(request, may_start_head ? IfDown::start_head : IfDown::fail, print_json_line);
}

void bridge(const Invocation& call) {
    if (call.has("--agent") != call.has("--machine")) {
        throw UsageError("--agent and --machine go together");
    }
    LineBuffer lines(call.has("--agent") ? kMaxAgentRequestBytes : kMaxRequestBytes);
    while (const auto line = read_line(STDIN_FILENO, lines)) {
        try {
            if (!trim(*line).empty()) {
                relay_one(call, *line);
            }
        } catch (const Error& failure) {
            print_json_line(error_message(failure));
        }
    }
}

}  // namespace

Command bridge_command() {
    return {"bridge",
            "Relay JSON requests from stdin to the head, and its answers to stdout",
            R"(echo '{"op":"task.list"}' | pastor bridge --agent --machine sandbox-1)",
            {{"--agent", "Grant only an agent's rights; for an ssh forced command"},
             {"--machine NAME", "The machine whose agents are asking"}},
            bridge};
}

}  // namespace pastor::cli
