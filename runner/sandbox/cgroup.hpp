#pragma once

#include <sys/types.h>

#include <memory>

#include "core/base/files.hpp"

namespace pastor {

/// A cgroup for one sandbox, beside the keeper's own.
class Cgroup {
public:
    /// Null unless `parent` is the user's to write and hands down the memory and pids controllers.
    static std::unique_ptr<Cgroup> make(const fs::path& parent, const std::string& name,
                                        std::int64_t memory, int pids);

    /// The folder above this process's own cgroup.
    static fs::path own_parent();

    explicit Cgroup(fs::path path) : path_(std::move(path)) {}
    Cgroup(const Cgroup&) = delete;
    Cgroup& operator=(const Cgroup&) = delete;
    ~Cgroup();

    /// False if the kernel does not let it move there.
    bool adopt(pid_t process) const;
    bool ran_out_of_memory() const;

private:
    fs::path path_;
};

}  // namespace pastor
