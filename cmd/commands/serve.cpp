#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "cmd/cli/local_head.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/head.hpp"
#include "core/base/system.hpp"

namespace pastor::cli {
namespace {

constexpr Seconds kStopTimeout{30};

void show_head(const Invocation& call) {
    const auto head = call.head.call(api::Ping{}, IfDown::fail);
    if (call.json()) {
        return print_json(head);
    }
    print(fmt::format("the head is running (pid {}, since {})\n", text_of(head.pid),
                      text_of(head.started_at)));
}

void start_serving(const Invocation& call) {
    require_person("starts no head");
    if (call.has("--foreground")) {
        const fs::path program = sibling_program("pastor-head");
        ::execl(program.c_str(), program.c_str(), "foreground", nullptr);
        throw system_failure("run " + program.string());
    }
    start_head(Places::from_environment());
    show_head(call);
}

/// The lock is free once the head is gone, unless the next head has taken it already.
void await_exit(pid_t head, const Places& places) {
    const Fd lock = open_file(places.lock(), O_RDONLY);
    const Time deadline = current_time() + kStopTimeout;
    while (is_locked(lock) && ::kill(head, 0) == 0) {
        if (current_time() > deadline) {
            throw Error("timeout", "the head (pid {}) has not stopped after {}; see {}", head,
                        format_duration(kStopTimeout), places.log().string());
        }
        ::usleep(2000);
    }
}

void stop_serving(const Invocation& call) {
    auto head = call.head.call(api::ServeStop{}, IfDown::fail);
    await_exit(head.pid.value(), Places::from_environment());
    head.json["running"] = false;
    if (call.json()) {
        return print_json(head);
    }
    print("the head has stopped; its tasks run on\n");
}

}  // namespace

Command serve_command() {
    return {"serve",
            "Start the head in the background; other commands do so when they need it",
            "pastor serve --foreground",
            {{"-f,--foreground", "Stay in the foreground, and log to stderr"}, kJson},
            on_heads_computer(start_serving),
            {{"stop",
              "Stop the head; tasks run on, and report when it is back",
              "pastor serve stop",
              {kJson},
              on_heads_computer(stop_serving)},
             {"status",
              "Say whether the head is running; exit 1 if it is not",
              "pastor serve status --json",
              {kJson},
              show_head}}};
}

}  // namespace pastor::cli
