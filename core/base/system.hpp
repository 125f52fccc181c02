#pragma once

#include "core/base/process.hpp"

// What Linux does better than POSIX can. system_posix.cpp is for a build of the client alone.
namespace pastor {

/// Returns -1 and sets `errno` if the program could not be started.
pid_t start_process(const char* program, char* const* argv, char* const* environment,
                    const Spawn& request);

/// Whether a head holds this lock.
bool is_locked(const Fd& file);

struct ReadAtRest {
    std::string text;
    /// Nothing if the system cannot tell.
    std::optional<bool> has_writer;
};

/// Reads a file, and finds out whether someone has it open for writing.
ReadAtRest read_at_rest(const Fd& file, std::size_t limit, const std::string& name);

}  // namespace pastor
