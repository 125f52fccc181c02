#pragma once

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// Copies the certificates that the machine's variables name into `folder`, and returns those
/// variables for the copies. With `has_own_store`, the machine's usual ones go too if it has a
/// proxy.
StringMap copy_authorities(const StringMap& environment, const fs::path& folder,
                           bool has_own_store);

}  // namespace pastor
