#pragma once

#include "core/base/files.hpp"
#include "runner/workspace/record.hpp"

namespace pastor {

/// Whether this machine lets this user mount an overlay in that folder. It leaves nothing behind.
bool can_mount_overlay(const fs::path& outer);

/// Shows a workspace whole, to this process and its children, for as long as it lives. Anyone else
/// sees in `checkout` only what differs from `lower`. It does nothing for any other workspace.
///
/// The first one moves the process to namespaces of its own, so that must have no other thread.
class Overlay {
public:
    /// Only one process at a time may `write`.
    enum class Access { read, write };

    Overlay(const WorkspaceRecord& record, Access access);
    Overlay(const Overlay&) = delete;
    Overlay& operator=(const Overlay&) = delete;
    ~Overlay();

    /// For each folder that it covers, a path by which this process still sees what differs there.
    std::map<fs::path, fs::path> uppers() const;

private:
    std::map<fs::path, Fd> mounted_;
};

}  // namespace pastor
