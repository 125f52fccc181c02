#pragma once

#include <sys/types.h>

#include "core/base/text.hpp"

namespace pastor {

/// How a task's view of the files differs from its user's. Paths exist and have no links in them.
struct Covers {
    /// Folders that appear empty. There is at least one, and none lies in another.
    Strings hidden;
    Strings read_only;
    /// Folders inside hidden ones that stay, read-only.
    Strings shown;
    /// Likewise, and writable.
    Strings opened = {};
    /// For each path, the folder or the link that appears in its place. Either may end in a link.
    StringMap replaced = {};
};

/// Throws an `Error` if this machine gives no mount namespace. It changes nothing.
void require_mount_namespace();

/// Moves this process into a mount namespace with `covers`. Landlock cannot do this: it has no
/// way to leave out one child of a folder that it grants.
void apply_covers(const Covers& covers);

/// Keeps the machine's later mounts, which would be writable, out of this process's namespace. What
/// is put in place there still reaches the namespaces that `limit_writes_by_mounts` makes below it.
void freeze_mounts();

/// Makes all mounts read-only but for `paths`. Root could undo that. A process that has raised no
/// covers gets a namespace for it.
void limit_writes_by_mounts(const Strings& paths, bool has_covers);

/// Moves this process, once, into a mount namespace in which it may mount. What it starts may not.
void enter_own_mounts();

/// A process's mount namespace, which lasts while this is open.
Fd mounts_of(pid_t process);
/// Has this process see the files as those in that namespace do.
void join_mounts(const Fd& mounts);

/// Mounts `from` over `to`, and follows neither if it is a link.
void put_in_place(const fs::path& from, const fs::path& to);

}  // namespace pastor
