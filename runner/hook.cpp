#include "runner/hook.hpp"

#include <unistd.h>

#include "core/base/json.hpp"
#include "core/base/lines.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/site.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxHookBytes = 64 << 20;

/// Without the prompt and what tools have printed, which may be of any size.
Json request_for(const Json& hook) {
    const std::string event = text_at(hook, "hook_event_name");
    Json request{{"op", "hook"}, {"hook_event_name", event}};
    for (const char* key : {"tool_name", "tool_input", "cwd"}) {
        if (hook.contains(key) && event != "PostToolUse" && event != "AfterTool") {
            request[key] = hook[key];
        }
    }
    return request;
}

std::optional<std::string> refusal_by_keeper() {
    const std::string request =
        json_line(request_for(parse_json(read_all(STDIN_FILENO, kMaxHookBytes, "the call"))));
    if (request.size() >= kMaxMachineFrameBytes) {
        return "pastor checks no call of more than 1 MiB; use smaller steps";
    }
    const Fd keeper = connect_to(RoundFolder{variable(kRoundVariable)}.socket());
    write_all(keeper.get(), request);
    LineBuffer lines(kMaxMachineFrameBytes);
    const Json answer =
        parse_json(read_line(keeper.get(), lines).value_or("its keeper did not answer"));
    return member(answer, "allow") == true ? std::nullopt : std::optional(text_at(answer, "why"));
}

}  // namespace

void run_hook() {
    std::optional<std::string> refusal;
    try {
        refusal = refusal_by_keeper();
    } catch (const std::exception& failure) {
        refusal = fmt::format("pastor could not check this call: {}", failure.what());
    }
    write_all(STDOUT_FILENO, json_line(refusal ? Json{{"decision", "block"}, {"reason", *refusal}}
                                               : Json::object()));
}

}  // namespace pastor
