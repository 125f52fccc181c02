#include "runner/linux.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace pastor {
namespace {

/// Empty when the process has gone or is not ours to look at.
std::string process_file(pid_t pid, const char* name) {
    try {
        return read_file(fmt::format("/proc/{}/{}", pid, name), 8 << 20).value_or("");
    } catch (const Error&) {
        return "";
    }
}

std::vector<pid_t> all_processes() {
    std::vector<pid_t> pids;
    for (const auto& entry : fs::directory_iterator("/proc")) {
        if (const auto pid = std::strtol(entry.path().filename().c_str(), nullptr, 10); pid > 0) {
            pids.push_back(static_cast<pid_t>(pid));
        }
    }
    return pids;
}

std::optional<pid_t> parent_of(pid_t pid) {
    // "PID (NAME) STATE PARENT …", where NAME may hold anything.
    const std::string stat = process_file(pid, "stat");
    const auto name_end = stat.rfind(')');
    if (name_end == std::string::npos) {
        return std::nullopt;
    }
    return std::stoi(stat.substr(name_end + 4));
}

}  // namespace

std::string boot_id() { return read_file("/proc/sys/kernel/random/boot_id", 100).value_or(""); }

void adopt_orphans() {
    if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
        throw system_failure("become a subreaper");
    }
}

std::size_t signal_descendants(int signal) {
    std::multimap<pid_t, pid_t> children;
    for (const pid_t pid : all_processes()) {
        children.emplace(parent_of(pid).value_or(0), pid);
    }
    std::vector<pid_t> family{::getpid()};
    for (std::size_t next = 0; next < family.size(); ++next) {
        while (const auto child = children.extract(family[next])) {
            family.push_back(child.mapped());
            ::kill(child.mapped(), signal);
        }
    }
    return family.size() - 1;
}

bool peer_is_outsider(int socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
        return false;
    }
    std::optional<pid_t> ancestor = peer.pid;
    while (ancestor > 1 && ancestor != ::getpid()) {
        // Where /proc hides other users, the line ends at a parent that lives but cannot be read.
        const auto parent = parent_of(*ancestor);
        if (!parent && ::kill(*ancestor, 0) != 0 && errno == EPERM) {
            return true;
        }
        ancestor = parent;
    }
    return ancestor && ancestor != ::getpid();
}

void kill_marked(const std::string& assignment) {
    constexpr int kSweeps = 20;
    bool found = true;
    for (int sweep = 0; found && sweep < kSweeps; ++sweep) {
        found = false;
        for (const pid_t pid : all_processes()) {
            if (contains(split(process_file(pid, "environ"), '\0'), assignment)) {
                found = ::kill(pid, SIGKILL) == 0 || found;
            }
        }
    }
}

}  // namespace pastor
