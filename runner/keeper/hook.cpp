#include "runner/keeper/hook.hpp"

#include <unistd.h>

#include "core/base/json.hpp"
#include "core/base/lines.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/round/launch.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxHookBytes = 64 << 20;

constexpr std::size_t kMostProseChars = 8000;

/// Without what may be of any size, unless it is to be judged.
Json request_for(Json hook) {
    const std::string event = text_at(hook, "hook_event_name");
    hook["op"] = "hook";
    hook.erase("tool_response");
    if (event.starts_with("PostToolUse") || event == "AfterTool") {
        hook.erase("tool_name");
        hook.erase("tool_input");
    }
    for (Json& value : hook) {
        value = value.is_string() ? Json(clip(value.get<std::string>(), kMostProseChars)) : value;
    }
    return hook;
}

Json answer_of_keeper() {
    const std::string request =
        json_line(request_for(parse_json(read_all(STDIN_FILENO, kMaxHookBytes, "the call"))));
    if (request.size() >= kMaxMachineFrameBytes) {
        return hook_refusal("pastor checks no call of more than 1 MiB; use smaller steps");
    }
    const Fd keeper = connect_to(RoundFolder{variable(kRoundVariable)}.socket());
    write_all(keeper.get(), request);
    LineBuffer lines(kMaxRequestBytes);
    return parse_json(read_line(keeper.get(), lines).value_or("its keeper did not answer"));
}

}  // namespace

void run_hook() {
    Json output;
    try {
        output = answer_of_keeper();
    } catch (const std::exception& failure) {
        output = hook_refusal(fmt::format("pastor could not check this call: {}", failure.what()));
    }
    write_all(STDOUT_FILENO, json_line(output));
}

}  // namespace pastor
