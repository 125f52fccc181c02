#include <poll.h>
#include <unistd.h>

#include "cmd/cli/head_choice.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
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
    call.head.relay(request, may_start_head ? IfDown::start_head : IfDown::fail,
                    [](const Json& message) { print_json_line(message); });
}

/// Joins stdin and stdout to one connection with the head, until either side ends.
void stream(const Invocation& call, IfDown if_down) {
    require_person("relays no stream");
    Fd head;
    Json first{{"ok", nullptr}};
    try {
        head = call.head.open(if_down);
    } catch (const Error& failure) {
        first = error_message(failure);
    }
    write_all(STDOUT_FILENO, fmt::format("\n{}{}", kBridgeMark, json_line(first)));
    std::array<pollfd, 2> sources{{{STDIN_FILENO, POLLIN, 0}, {head.get(), POLLIN, 0}}};
    while (head && ::poll(sources.data(), sources.size(), -1) > 0) {
        const bool from_head = sources[1].revents != 0;
        const std::string bytes = read_some(from_head ? head.get() : STDIN_FILENO);
        if (bytes.empty()) {
            return;
        }
        write_all(from_head ? STDOUT_FILENO : head.get(), bytes);
    }
}

void bridge(const Invocation& call) {
    if (call.has("--agent") != call.has("--machine")) {
        throw UsageError("--agent and --machine go together");
    }
    if (!call.has("--head") && !Endpoint::current_task()) {
        call.head.aim(kLocalHead);
    }
    if (const auto mode = call.value("--stream")) {
        const auto if_down = from_name<IfDown>(*mode);
        return if_down && !call.has("--agent")
                   ? stream(call, *if_down)
                   : throw UsageError("--stream is start, read or fail, and not for --agent");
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
             {"--machine NAME", "The machine whose agents are asking"},
             {"--stream IF_DOWN",
              "For `--head`: pass all bytes both ways. With no head: start, read or fail"}},
            bridge};
}

}  // namespace pastor::cli
