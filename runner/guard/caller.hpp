#pragma once

#include <fcntl.h>

#include "core/base/ancestry.hpp"
#include "core/base/files.hpp"

namespace pastor {

/// A thread that waits to start a program, and the world as it sees it.
class Caller {
public:
    explicit Caller(pid_t thread)
        : thread_(thread), proc_("/proc/" + std::to_string(thread) + "/") {}

    /// A C string, and a list of them, in its memory. These throw if it cannot be read.
    std::string text_at(std::uint64_t address);
    Strings texts_at(std::uint64_t address);

    /// An `O_PATH` descriptor of what `path` means to it, `/proc/self` included, from its
    /// descriptor `folder`. Empty, with `errno` set, if there is no such file.
    Fd open(const std::string& path, int folder = AT_FDCWD) const;

    /// Where a path leads, with no links left in it but one at its very end.
    fs::path locate(const std::string& path) const;

    std::string cwd() const;

    /// Its process and that one's ancestors. Empty if they cannot be known.
    const std::vector<Process>& lineage();

    /// A handle that becomes readable when its process ends.
    Fd pidfd();

    /// Writes to its stderr, if that can be done at once and is not a terminal.
    void tell(std::string_view text);

private:
    std::string_view page_from(std::uint64_t address);
    Fd entry(const std::string& name) const;
    Fd walk(Fd folder, std::string_view path, int& links_left) const;

    pid_t thread_;
    std::string proc_;
    std::map<std::uint64_t, std::string> pages_;
    std::optional<std::vector<Process>> lineage_;
};

/// The path by which an open file was reached.
fs::path path_of(const Fd& file);

}  // namespace pastor
