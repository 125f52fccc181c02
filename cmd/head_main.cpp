#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <csignal>

#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "head/config/live_config.hpp"
#include "head/config/schemas.hpp"
#include "head/log/log.hpp"
#include "head/server/serve.hpp"

namespace pastor {
namespace {

/// The process that started this one reads its stdout to the end, to learn how that went.
void tell_starter(const Json& message) {
    const std::string line = json_line(message);
    [[maybe_unused]] const auto written = ::write(STDOUT_FILENO, line.data(), line.size());
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

int run(std::string_view role) {
    const Places places = Places::from_environment();
    if (role == "background") {
        serve(places, [] { tell_starter({{"ok", nullptr}}); });
    } else if (role == "foreground") {
        serve(places, [] {});
    } else if (role == "offline") {
        serve_offline(places);
    } else if (role == "check") {
        tell_starter(check_config(places));
    } else if (role == "schemas") {
        tell_starter(config_schemas());
    } else if (role == "backup") {
        Store(places.database()).copy_to(variable("PASTOR_BACKUP"));
        tell_starter({{"ok", nullptr}});
    } else {
        log_line("pastor-head is run by pastor; use `pastor serve`");
        return 2;
    }
    return 0;
}

}  // namespace
}  // namespace pastor

int main(int argc, char** argv) {
    using namespace pastor;
    (void)std::signal(SIGPIPE, SIG_IGN);
    // Or one large prompt, and each machine's thread, would keep memory for good.
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 2 << 20);
    mallopt(M_ARENA_MAX, 1);

    const std::string_view role = argc == 2 ? argv[1] : "";
    int code = 1;
    try {
        code = run(role);
    } catch (const std::exception& failure) {
        log_line(failure.what());
        if (role != "foreground") {
            tell_starter(error_message(failure));
        }
    }
    // A machine's thread may still be inside libssh, whose exit handler would pull the rug.
    ::_exit(code);
}
