#include "runner/round/linux.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <vector>

#include "core/base/ancestry.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace pastor {
namespace {

std::vector<pid_t> all_processes() {
    std::vector<pid_t> pids;
    for (const auto& entry : fs::directory_iterator("/proc")) {
        if (const auto pid = std::strtol(entry.path().filename().c_str(), nullptr, 10); pid > 0) {
            pids.push_back(static_cast<pid_t>(pid));
        }
    }
    return pids;
}

}  // namespace

std::string boot_id() { return read_file("/proc/sys/kernel/random/boot_id", 100).value_or(""); }

Room free_room(const fs::path& home) {
    constexpr std::string_view kAvailable = "MemAvailable:";
    const std::string memory = read_file("/proc/meminfo", 1 << 16).value_or("");
    const auto at = memory.find(kAvailable);
    std::error_code unknown;
    // What cannot be measured holds nothing back.
    constexpr auto kPlenty = std::numeric_limits<std::int64_t>::max();
    return {static_cast<std::int64_t>(
                std::min<std::uintmax_t>(fs::space(home, unknown).available, kPlenty)),
            at != std::string::npos ? std::stoll(memory.substr(at + kAvailable.size())) << 10
                                    : kPlenty};
}

void adopt_orphans() {
    if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
        throw system_failure("become a subreaper");
    }
}

void stop_adopting_orphans() { ::prctl(PR_SET_CHILD_SUBREAPER, 0); }

void end_with_parent() { ::prctl(PR_SET_PDEATHSIG, SIGTERM); }

std::size_t signal_descendants(int signal) {
    std::multimap<pid_t, pid_t> children;
    for (const pid_t pid : all_processes()) {
        children.emplace(find_process(pid).value_or(Process{}).parent, pid);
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

void forbid_tracing() { ::prctl(PR_SET_DUMPABLE, 0); }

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
