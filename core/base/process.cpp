#include "core/base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "core/base/error.hpp"
#include "core/base/system.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc declares it

namespace pastor {

StringMap current_environment() {
    StringMap environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (const char* equals = std::strchr(*entry, '=')) {
            environment.emplace(std::string(*entry, equals - *entry), equals + 1);
        }
    }
    return environment;
}

std::string variable(const StringMap& environment, const std::string& name) {
    const auto found = environment.find(name);
    return found != environment.end() ? found->second : "";
}

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::optional<fs::path> find_program(const std::string& name, std::string_view search_path) {
    const Strings folders = name.starts_with('/') ? Strings{"/"} : split(search_path, ':');
    for (const auto& folder : folders) {
        const fs::path candidate = fs::path(folder) / name;
        std::error_code ignored;
        if (candidate.is_absolute() && ::access(candidate.c_str(), X_OK) == 0 &&
            fs::is_regular_file(candidate, ignored)) {
            return candidate;
        }
    }
    return std::nullopt;
}

pid_t spawn(const Spawn& request) {
    const std::string& name = request.argv.at(0);
    const auto program = find_program(name, variable(request.environment, "PATH"));
    if (!program) {
        const bool exists = name.starts_with('/') && ::access(name.c_str(), F_OK) == 0;
        throw Error("runtime_error", "cannot start {}: {}", name,
                    exists ? "it is not executable; use chmod +x" : "there is no such program");
    }
    Strings assignments;
    for (const auto& [key, value] : request.environment) {
        assignments.push_back(fmt::format("{}={}", key, value));
    }
    const pid_t child = start_process(program->c_str(), c_strings(request.argv).data(),
                                      c_strings(assignments).data(), request);
    const int cause = child < 0 ? errno : 0;
    if (std::error_code ignored; cause == ENOENT && fs::exists(request.folder, ignored)) {
        throw Error("runtime_error",
                    "cannot start {}: its #! line names no program; fix it, or its CRLF line end",
                    name);
    }
    if (child < 0) {
        errno = cause;
        throw system_failure("start " + name);
    }
    return child;
}

std::vector<char*> c_strings(const Strings& strings) {
    std::vector<char*> pointers;
    for (const auto& text : strings) {
        pointers.push_back(const_cast<char*>(text.c_str()));
    }
    pointers.push_back(nullptr);
    return pointers;
}

int wait_for(pid_t child) {
    int status = -1;
    while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

std::string describe_exit(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        return fmt::format("signal {} ({})", WTERMSIG(wait_status),
                           strsignal(WTERMSIG(wait_status)));
    }
    return fmt::format("exit {}", WEXITSTATUS(wait_status));
}

namespace {

/// With `errors` of -1, both streams are the output.
Captured capture_into(Spawn request, std::chrono::seconds timeout, std::size_t limit, int errors) {
    using Clock = std::chrono::steady_clock;
    // Something that the helper left running may hold the pipe, so its end is not waited for.
    constexpr int kExitCheckMs = 20;

    Pipe output = make_pipe();
    request.descriptors = {request.descriptors.at(0), output.write.get(),
                           errors < 0 ? output.write.get() : errors};
    const pid_t child = spawn(request);
    output.write = Fd();

    Captured captured;
    pollfd readable{output.read.get(), POLLIN, 0};
    int status = -1;
    bool exited = false;
    for (const auto deadline = Clock::now() + timeout;
         Clock::now() < deadline && captured.output.size() < limit;) {
        exited = exited || ::waitpid(child, &status, WNOHANG) == child;
        const int wait_ms = readable.fd < 0 ? 1 : kExitCheckMs;
        if (::poll(&readable, 1, exited ? 0 : wait_ms) > 0) {
            const std::string bytes = read_some(readable.fd);
            captured.output += bytes;
            readable.fd = bytes.empty() ? -1 : readable.fd;
        } else if (exited) {
            break;
        }
    }
    if (!exited) {
        ::kill(-child, SIGKILL);
        status = wait_for(child);
    }
    captured.succeeded = status == 0;
    return captured;
}

}  // namespace

Captured capture(Spawn request, std::chrono::seconds timeout) {
    return capture_into(std::move(request), timeout, 1 << 20, -1);
}

Captured capture_apart(Spawn request, std::chrono::seconds timeout, std::size_t limit) {
    // What does not fit in the pipe is dropped, and never holds the helper.
    Pipe errors = make_pipe();
    ::fcntl(errors.write.get(), F_SETFL, O_NONBLOCK);
    ::fcntl(errors.read.get(), F_SETFL, O_NONBLOCK);
    Captured captured = capture_into(std::move(request), timeout, limit, errors.write.get());
    captured.errors = read_some(errors.read.get());
    return captured;
}

}  // namespace pastor
