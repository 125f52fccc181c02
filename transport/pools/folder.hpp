#pragma once

#include "core/base/files.hpp"
#include "core/tasks/lease.hpp"

namespace pastor::pools {

/// The head's files for one machine of a pool. They go when the machine has.
struct Folder {
    fs::path path;

    fs::path record() const { return path / "lease.json"; }
    /// Held while it is being created or destroyed.
    fs::path lock() const { return path / "lock"; }
    /// Made by the first `create`, so that there is never a second.
    fs::path begun() const { return path / "begun"; }

    /// Safe to repeat.
    void lay_out(const Lease& lease) const;
    Lease load() const;
};

}  // namespace pastor::pools
