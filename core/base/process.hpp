#pragma once

#include <sys/types.h>

#include <chrono>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace pastor {

StringMap current_environment();

/// The variable's value, or "" when it is unset.
std::string variable(const StringMap& environment, const std::string& name);
std::string variable(const char* name);

/// The executable that `name` means under `search_path`, whose relative entries are ignored.
std::optional<fs::path> find_program(const std::string& name, std::string_view search_path);

fs::path own_executable();

struct Spawn {
    Strings argv;
    StringMap environment = current_environment();
    fs::path folder = "/";
    /// The child's descriptors 0, 1, 2…, with -1 for /dev/null. It inherits no others.
    std::vector<int> descriptors = {-1, -1, -1};
    /// A terminal device to be the child's controlling terminal and standard streams instead.
    std::string terminal = {};
};

/// Starts a program in a session of its own, with every signal at its default.
pid_t spawn(const Spawn& request);

/// Pointers to each string and then a null one, as the exec calls take them.
std::vector<char*> c_strings(const Strings& strings);

/// Waits for a child and returns its wait status.
int wait_for(pid_t child);

/// "exit 3", or "signal 9 (Killed)".
std::string describe_exit(int wait_status);

struct Captured {
    bool succeeded = false;
    std::string output;
    /// Only from `capture_apart`.
    std::string errors = {};
};

/// Runs a short helper to its end, or kills it at `timeout`, and returns up to 1 MiB of what it
/// wrote to both streams.
Captured capture(Spawn request, std::chrono::seconds timeout);

/// The same with the two streams apart, and up to `limit` bytes of output. Its stdin is the
/// request's.
Captured capture_apart(Spawn request, std::chrono::seconds timeout, std::size_t limit = 1 << 20);

}  // namespace pastor
