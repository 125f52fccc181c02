#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "core/base/error.hpp"
#include "core/base/system.hpp"

namespace pastor {
namespace {

// The client has few files open, and the system's own limit can be a billion.
constexpr int kMostDescriptors = 4096;

/// Only calls that are safe after a fork. Returns only on a failure.
void become(const char* program, char* const* argv, char* const* environment, const char* folder,
            const std::vector<Fd>& descriptors, int report) {
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    for (const int number : {SIGINT, SIGQUIT, SIGHUP, SIGPIPE, SIGTERM, SIGCHLD}) {
        (void)std::signal(number, SIG_DFL);
    }
    int next = 0;
    for (const Fd& source : descriptors) {
        if (::dup2(source.get(), next++) < 0) {
            return;
        }
    }
    for (; next < kMostDescriptors; ++next) {
        if (next != report) {
            ::close(next);
        }
    }
    if (::setsid() >= 0 && ::chdir(folder) == 0) {
        ::execve(program, argv, environment);
    }
}

}  // namespace

fs::path own_executable() {
    return fs::weakly_canonical(find_program("pastor", variable("PATH")).value_or("pastor"));
}

pid_t start_process(const char* program, char* const* argv, char* const* environment,
                    const Spawn& request) {
    // High copies, or placing one descriptor could overwrite the next.
    const auto high_copy = [&](int fd) {
        return Fd(::fcntl(fd, F_DUPFD_CLOEXEC, static_cast<int>(request.descriptors.size())));
    };
    const Fd nothing = open_file("/dev/null", O_RDWR);
    std::vector<Fd> copies;
    for (const int fd : request.descriptors) {
        copies.push_back(high_copy(fd < 0 ? nothing.get() : fd));
    }
    Pipe failure = make_pipe();
    failure.write = high_copy(failure.write.get());
    const pid_t child = ::fork();
    if (child == 0) {
        become(program, argv, environment, request.folder.c_str(), copies, failure.write.get());
        const int cause = errno;
        ::_exit(::write(failure.write.get(), &cause, sizeof cause) > 0 ? 127 : 126);
    }
    failure.write = Fd();
    if (int cause = 0; child > 0 && ::read(failure.read.get(), &cause, sizeof cause) > 0) {
        wait_for(child);
        errno = cause;
        return -1;
    }
    return child;
}

bool is_locked(const Fd& /*file*/) { return false; }

ReadAtRest read_at_rest(const Fd& file, std::size_t limit, const std::string& name) {
    return {read_all(file.get(), limit, name), std::nullopt};
}

}  // namespace pastor
