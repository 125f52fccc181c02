#pragma once

#include "runner/guard/listener.hpp"
#include "runner/guard/programs.hpp"

namespace pastor {

/// A program start that waits for the guard's word.
struct Start {
    explicit Start(const Notice& received) : notice(received), caller(received.thread) {}

    /// Reads the command and finds its file. Returns zero, or the error that the kernel would give.
    int read();

    /// The command as people read it: its first word is the one that chose the file.
    Strings words() const;

    StringMap environment();

    Notice notice;
    Caller caller;
    std::string path;
    Strings argv;
    std::optional<ProgramFile> file;
    std::vector<Executable> executables;
};

/// Tells one process from any that has its id later.
using ProcessIdentity = std::pair<pid_t, std::uint64_t>;

/// Whether the start's process, or one above it, is in `processes`.
template <typename Identities>
bool descends_from(Start& start, const Identities& processes) {
    return !processes.empty() &&
           std::any_of(
               start.caller.lineage().begin(), start.caller.lineage().end(),
               [&](const Process& process) { return processes.contains(process.identity()); });
}

}  // namespace pastor
