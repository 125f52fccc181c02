#pragma once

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
};

/// Throws an `Error` if this machine gives no mount namespace. It changes nothing.
void require_mount_namespace();

/// Moves this process into a mount namespace with `covers`. Landlock cannot do this: it has no
/// way to leave out one child of a folder that it grants.
void apply_covers(const Covers& covers);

}  // namespace pastor
