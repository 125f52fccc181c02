#include <unistd.h>

#include <csignal>

#include "core/base/error.hpp"
#include "transport/pools/drivers.hpp"

// The pools' drivers, as a program of their own: an engine that is slow holds up no head, and a
// step finishes even if its head is killed.

int main(int argc, char** argv) {
    using namespace pastor;
    const Strings arguments(argv + 1, argv + argc);
    if (arguments.size() != 2 ||
        !contains(std::array{"create", "connect", "destroy", "port"}, arguments[0])) {
        write_all(STDERR_FILENO, "pastor-pool is run by a head; see `pastor pool list`\n");
        return 2;
    }
    (void)std::signal(SIGPIPE, SIG_IGN);
    try {
        const pools::Folder folder{arguments[1]};
        arguments[0] == "port" ? pools::pass_port(folder) : pools::run_step(arguments[0], folder);
        return 0;
    } catch (const std::exception& failure) {
        write_all(STDERR_FILENO,
                  fmt::format("\n{}{}\n", code_of(failure) == "gone" ? kGoneMark : "",
                              printable_line(failure.what())));
        return 1;
    }
}
