#include "runner/sandbox/cgroup.hpp"

#include <unistd.h>

#include "core/base/ancestry.hpp"
#include "core/base/error.hpp"

namespace pastor {

fs::path Cgroup::own_parent() {
    for (const auto& line : split(process_file(::getpid(), "cgroup"), '\n')) {
        if (line.starts_with("0::/") && line.size() > 4) {
            return fs::path("/sys/fs/cgroup" + line.substr(3)).parent_path();
        }
    }
    return {};
}

std::unique_ptr<Cgroup> Cgroup::make(const fs::path& parent, const std::string& name,
                                     std::int64_t memory, int pids) {
    try {
        if (parent.empty() || ::access(parent.c_str(), W_OK) != 0) {
            return nullptr;
        }
        const Strings controllers =
            split(trim(read_file(parent / "cgroup.subtree_control", 4096).value_or("")), ' ');
        if (!contains(controllers, "memory") || !contains(controllers, "pids")) {
            return nullptr;
        }
        fs::create_directory(parent / name);
        auto group = std::make_unique<Cgroup>(parent / name);
        write_file(group->path_ / "memory.max", std::to_string(memory));
        write_file(group->path_ / "memory.oom.group", "1");
        write_file(group->path_ / "pids.max", std::to_string(pids));
        return group;
    } catch (const std::exception&) {
        return nullptr;  // The watchdog holds the limits, and `describe` says so.
    }
}

Cgroup::~Cgroup() { ::rmdir(path_.c_str()); }

bool Cgroup::adopt(pid_t process) const {
    try {
        write_file(path_ / "cgroup.procs", std::to_string(process));
        return true;
    } catch (const Error&) {
        return false;
    }
}

bool Cgroup::ran_out_of_memory() const {
    const Strings events = split(read_file(path_ / "memory.events", 4096).value_or(""), '\n');
    return std::any_of(events.begin(), events.end(), [](const std::string& line) {
        return line.starts_with("oom_kill ") && line != "oom_kill 0";
    });
}

}  // namespace pastor
