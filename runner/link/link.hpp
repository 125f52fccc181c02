#pragma once

#include "core/base/files.hpp"

namespace pastor {

/// Serves a head on stdin and stdout until it goes. The link holds no state of its own: it
/// starts keepers, and relays between them and the head. `root` holds this head's claims.
void serve_link(const fs::path& root, bool on_head_machine);

}  // namespace pastor
