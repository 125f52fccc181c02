#include <fcntl.h>
#include <sys/socket.h>

#include <csignal>

#include "core/base/ancestry.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"

namespace pastor {

std::string process_file(pid_t pid, const char* name) {
    try {
        return read_file(fmt::format("/proc/{}/{}", pid, name), 8 << 20).value_or("");
    } catch (const Error&) {
        return "";
    }
}

std::optional<Process> find_process(pid_t pid) {
    // "PID (NAME) STATE PARENT …", where NAME may hold anything. See proc(5).
    constexpr std::size_t kParent = 1;
    constexpr std::size_t kFlags = 6;
    constexpr std::size_t kTimes = 11;
    constexpr std::size_t kStarted = 19;
    constexpr unsigned kForkedWithoutExec = 0x40;
    const std::string stat = process_file(pid, "stat");
    const auto name_end = stat.rfind(')');
    if (name_end == std::string::npos) {
        return std::nullopt;
    }
    const auto name_start = stat.find('(') + 1;
    const Strings fields = split(stat.substr(name_end + 2), ' ');
    std::int64_t ticks = 0;
    for (std::size_t at = kTimes; at < kTimes + 4; ++at) {
        ticks += std::stoll(fields.at(at));
    }
    return Process{pid,
                   std::stoi(fields.at(kParent)),
                   stat.substr(name_start, name_end - name_start),
                   std::stoull(fields.at(kStarted)),
                   (std::stoul(fields.at(kFlags)) & kForkedWithoutExec) != 0,
                   ticks};
}

Strings arguments_of(pid_t pid) { return split(process_file(pid, "cmdline"), '\0'); }

std::optional<std::vector<Process>> lineage(pid_t pid) {
    std::vector<Process> line;
    while (pid > 0) {
        auto process = find_process(pid);
        if (!process) {
            // Where /proc hides other users, the line ends at one that lives but cannot be read.
            const bool hidden = ::kill(pid, 0) != 0 && errno == EPERM;
            return hidden ? std::optional(std::move(line)) : std::nullopt;
        }
        pid = line.emplace_back(std::move(*process)).parent;
    }
    return line;
}

Peer peer_of(int socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
        throw system_failure("learn who is calling");
    }
    return {peer.pid, peer.uid};
}

std::optional<Strings> keepers_above(pid_t pid) {
    // An ancestor that exits meanwhile leaves its children to another, so look once more.
    auto line = lineage(pid);
    if (!line && !(line = lineage(pid))) {
        return std::nullopt;
    }
    Strings folders;
    for (const Process& process : *line) {
        const Strings argv =
            process.name == "pastor-runner" ? arguments_of(process.pid) : Strings{};
        if (argv.size() > 2 && argv[1] == "keep") {
            folders.push_back(argv[2]);
        }
    }
    return folders;
}

}  // namespace pastor
