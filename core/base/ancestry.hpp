#pragma once

#include <sys/types.h>

#include <cstdint>

#include "core/base/text.hpp"

// Who a process is, by what the kernel says of it and of its parents.
namespace pastor {

struct Process {
    pid_t pid = 0;
    pid_t parent = 0;
    /// The start of its program's file name.
    std::string name;
    /// With `pid`, this tells it from any later process.
    std::uint64_t started = 0;
    /// It still runs its parent's program, having started none of its own.
    bool only_forked = false;
    /// With that of the children which it has waited for.
    std::int64_t cpu_ticks = 0;

    std::pair<pid_t, std::uint64_t> identity() const { return {pid, started}; }
};

/// Empty when the process has gone or is not ours to look at.
std::string process_file(pid_t pid, const char* name);

std::optional<Process> find_process(pid_t pid);

Strings arguments_of(pid_t pid);

/// The process and then its ancestors, as far as they are shown to this user. Nothing if one of
/// them ended while this looked, so that the line cannot be known.
std::optional<std::vector<Process>> lineage(pid_t pid);

struct Peer {
    /// Zero for one outside this process's namespace.
    pid_t pid = 0;
    uid_t user = 0;
};

/// Who made the other end of a unix socket.
Peer peer_of(int socket);

/// The round folder of each keeper above the process, the nearest first. Nothing as in `lineage`.
std::optional<Strings> keepers_above(pid_t pid);

}  // namespace pastor
