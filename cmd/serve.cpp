#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "cmd/cli/local_head.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

void status(const Invocation& call) {
    const Json head = call.head.call({{"op", "ping"}}, IfDown::fail);
    if (call.json()) {
        return print_json(head);
    }
    print(fmt::format("the head is running (pid {}, since {})\n", text_of(head, "pid"),
                      text_of(head, "started_at")));
}

void start(const Invocation& call) {
    require_person("starts no head");
    if (call.has("--foreground")) {
        const fs::path program = sibling_program("pastor-head");
        ::execl(program.c_str(), program.c_str(), "foreground", nullptr);
        throw system_failure("run " + program.string());
    }
    start_head(Places::from_environment());
    status(call);
}

void stop(const Invocation& call) {
    const Places places = Places::from_environment();
    Json head = call.head.call({{"op", "serve.stop"}}, IfDown::fail);
    // The lock is free once the head is gone. If another has taken it already, waiting is vain.
    const Fd lock = open_file(places.lock(), O_RDONLY);
    for (int attempt = 0; attempt < 1000 && ::flock(lock.get(), LOCK_SH | LOCK_NB) != 0;
         ++attempt) {
        ::usleep(2000);
    }
    head["running"] = false;
    call.json() ? print_json(head) : print("the head has stopped; its tasks run on\n");
}

}  // namespace

Command serve_command() {
    return {"serve",
            "Start the head in the background; other commands do so when they need it",
            "pastor serve --foreground",
            {{"-f,--foreground", "Stay in the foreground, and log to stderr"}, kJson},
            on_heads_computer(start),
            {{"stop",
              "Stop the head; tasks run on, and report when it is back",
              "pastor serve stop",
              {kJson},
              on_heads_computer(stop)},
             {"status",
              "Say whether the head is running; exit 1 if it is not",
              "pastor serve status --json",
              {kJson},
              status}}};
}

}  // namespace pastor::cli
