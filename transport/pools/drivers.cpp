#include "transport/pools/drivers.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "transport/bootstrap.hpp"

namespace pastor::pools {

std::string Subject::wait_script() const {
    // No braces, which Nomad would take for its own variables.
    return fmt::format(
        "trap 'kill $!; exit' INT TERM; end=$(($(date +%s) + {0})); "
        "while end=$(cat \"$HOME/{2}/heads/{3}/until\" 2>/dev/null || echo $end); "
        "left=$((end - $(date +%s))); [ $left -gt 0 ]; do sleep $((left < {1} ? left : {1})) & "
        "wait $!; done",
        (lease.lifetime + lease.terms.start_timeout).count(), lease.lifetime.count(), kRunnerFolder,
        claims_name(head_id(), lease.name));
}

void run_step(const std::string& step, const Folder& folder) {
    if (step == "connect") {
        const Subject subject{folder, folder.load()};
        return std::visit([&](const auto& driver) { connect(driver, subject); },
                          subject.lease.terms.driver);
    }
    const Fd lock = open_file(folder.lock(), O_WRONLY | O_CREAT);
    ::flock(lock.get(), LOCK_EX);
    if (step == "destroy" && !fs::exists(folder.record())) {
        return;  // By the step that had the lock.
    }
    const Subject subject{folder, folder.load()};
    const Driver& chosen = subject.lease.terms.driver;
    if (step == "create") {
        open_file(folder.begun(), O_WRONLY | O_CREAT | O_EXCL);
        return std::visit([&](const auto& driver) { create(driver, subject); }, chosen);
    }
    std::visit([&](const auto& driver) { destroy(driver, subject); }, chosen);
    fs::remove(folder.record());
    fs::remove_all(folder.path);
}

void become(const Strings& argv) {
    (void)std::signal(SIGPIPE, SIG_DFL);
    ::execvp(argv.at(0).c_str(), c_strings(argv).data());
    throw system_failure("start " + argv[0]);
}

}  // namespace pastor::pools
